sprat_component(driver build.cpp driver.cpp installed_clang.cpp jobs.cpp request.cpp scratch.cpp toolchain.cpp)
target_link_libraries(sprat_driver PUBLIC sprat_codegen PRIVATE sprat_frontend sprat_llvm)
target_compile_definitions(sprat_driver PRIVATE SPRAT_CLANG="${SPRAT_CLANG}" SPRAT_VERSION="${PROJECT_VERSION}")

sprat_component(driver
    build.cpp dependencies.cpp driver.cpp installed_clang.cpp jobs.cpp mpi.cpp nvcc_words.cpp outputs.cpp request.cpp
    scratch.cpp side_files.cpp supervisor.cpp toolchain.cpp
    library/archive.cpp library/contents.cpp library/guards.cpp library/header.cpp library/note.cpp
    variants/foreign.cpp variants/imports.cpp variants/symbols.cpp)
sprat_join_sources(sprat_driver)
target_link_libraries(sprat_driver PUBLIC sprat_codegen PRIVATE sprat_frontend sprat_llvm)
target_compile_definitions(sprat_driver PRIVATE SPRAT_CLANG="${SPRAT_CLANG}" SPRAT_VERSION="${PROJECT_VERSION}")

# `sprat report` is apart from the runtime, which every program links.
add_library(sprat_report STATIC report/charts.cpp report/command.cpp report/page.cpp report/reader.cpp report/svg.cpp)
target_include_directories(sprat_report PUBLIC .)
target_link_libraries(sprat_report PUBLIC sprat_runtime PRIVATE nlohmann_json::nlohmann_json sprat_warnings)
set_target_properties(sprat_report PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(sprat main.cpp devices.cpp)
target_link_libraries(sprat PRIVATE sprat_report sprat_runtime sprat_warnings)
target_compile_definitions(sprat PRIVATE SPRAT_VERSION="${PROJECT_VERSION}")

# It is copied to the machines that run programs, whose C++ library may be older.
target_link_options(sprat PRIVATE -static-libstdc++ -static-libgcc)

add_library(sprat_calibrate STATIC calibrate/command.cpp calibrate/measure.cpp calibrate/profile_text.cpp)
target_include_directories(sprat_calibrate INTERFACE .)
target_link_libraries(sprat_calibrate PUBLIC sprat_runtime PRIVATE sprat_warnings)
target_link_libraries(sprat PRIVATE sprat_calibrate)

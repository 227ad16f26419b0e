find_package(nlohmann_json REQUIRED)

add_library(runtime_fixture STATIC fixture.cpp kernels.cpp)
target_include_directories(runtime_fixture INTERFACE .)
target_link_libraries(runtime_fixture PUBLIC sprat_runtime PRIVATE sprat_warnings)
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS -O2) # most of the time under sanitizers
set_target_properties(runtime_fixture PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

sprat_unit_tests(runtime
    auto_test.cpp
    box_map_test.cpp
    cuda_test.cpp
    errors_test.cpp
    fake_cuda.cpp
    fault_test.cpp
    geometry_test.cpp
    graph_test.cpp
    host_test.cpp
    journal_test.cpp
    meter_test.cpp
    model_test.cpp
    movement_test.cpp
    pieces_test.cpp
    pipeline_test.cpp
    placement_test.cpp
    ranks_test.cpp
    report_test.cpp
    scheduler_test.cpp
    skew_test.cpp
    tiling_test.cpp
    tuned.cpp
    variants_test.cpp
    window_test.cpp
    LINK runtime_fixture sprat_calibrate nlohmann_json::nlohmann_json)

sprat_add_executable(collaborative
    bezier.sprat bfs.sprat canny.sprat compact.sprat frontier.sprat histogram.sprat pad.sprat ransac.sprat sssp.sprat
    tasks.sprat transpose.sprat
    harness/clock.sprat harness/graph_file.cpp harness/inputs.c harness/main.c harness/memory.c harness/options.c
    harness/output.c harness/png.c harness/runs.c harness/sequential.c)
target_link_libraries(collaborative PRIVATE example_readers)
target_include_directories(collaborative SYSTEM PRIVATE ${SPRAT_STB_INCLUDE_DIR})
target_compile_options(collaborative PRIVATE -O2 -ffp-contract=off) # the sequential versions round as kernels do
set_source_files_properties(harness/png.c PROPERTIES COMPILE_OPTIONS -Wno-unused-function) # within stb

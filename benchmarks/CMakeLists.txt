add_link_options(-static-libstdc++) # as spratc links: these are copied to machines with GPUs
list(APPEND SPRAT_OPTIONS -Wall -Wextra)

# The peers are built by run.py, on the machine that they are to be tuned for.
set(examples ${PROJECT_SOURCE_DIR}/examples)
set(common harness.c programs/data.sprat programs/arithmetic.sprat)
sprat_add_executable(sprat-benchmarks-fast ${common} OPTIONS --fast-math)
sprat_add_executable(sprat-benchmarks
    ${common} programs/streaming.sprat programs/stencils.sprat programs/matrices.sprat programs/samples.sprat
    programs/irregular.sprat
    ${examples}/fluid/fluid.sprat ${examples}/lu/factor.sprat)
target_include_directories(sprat-benchmarks PRIVATE ${examples})
add_dependencies(sprat-benchmarks sprat-benchmarks-fast)
sprat_add_executable(sprat-pieces programs/pieces.sprat)
sprat_add_executable(sprat-small-tasks programs/small_tasks.sprat)
sprat_add_executable(sprat-frames programs/frames.sprat)
sprat_add_executable(sprat-stages programs/stages.sprat)
find_package(MPI 3 QUIET COMPONENTS C)
if(MPI_C_FOUND)
    sprat_add_executable(sprat-ranks programs/ranks.sprat OPTIONS --mpi)
endif()

add_subdirectory(placement)

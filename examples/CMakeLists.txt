add_link_options(-static-libstdc++) # as spratc links: these are copied to machines with GPUs
link_libraries(sprat_warnings)
list(APPEND SPRAT_OPTIONS -Wall -Wextra $<$<BOOL:${SPRAT_WERROR}>:-Werror>)

if(SPRAT_STB_INCLUDE_DIR)
    sprat_add_executable(fluid fluid/fluid.sprat fluid/main.c fluid/output.c fluid/picture.c)
    target_include_directories(fluid SYSTEM PRIVATE ${SPRAT_STB_INCLUDE_DIR})
    set_source_files_properties(fluid/picture.c PROPERTIES COMPILE_OPTIONS -Wno-unused-function) # within stb
endif()

add_library(example_readers OBJECT common/market_file.cpp common/text_file.cpp)

set(SPRAT_EIGEN_ARCH native CACHE STRING "The -march of the examples' Eigen variants; x86-64 runs anywhere")
set(eigen_options -march=${SPRAT_EIGEN_ARCH})

sprat_add_executable(lu lu/factor.sprat lu/solve.sprat lu/main.cpp lu/analysis.cpp lu/matrix_market.cpp)
sprat_target_sources(lu lu/blocked.sprat VARIANTS lu/blocked_cuda.cu lu/blocked_eigen.cpp VARIANT_OPTIONS ${eigen_options})
target_link_libraries(lu PRIVATE example_readers cublas cusolver)
target_include_directories(lu SYSTEM PRIVATE ${SPRAT_EIGEN_INCLUDE_DIR})
target_compile_definitions(lu PRIVATE NDEBUG)

sprat_add_executable(qr qr/qr.sprat VARIANTS qr/qr_cuda.cu qr/qr_eigen.cpp VARIANT_OPTIONS ${eigen_options})
target_include_directories(qr SYSTEM PRIVATE ${SPRAT_EIGEN_INCLUDE_DIR})
target_link_libraries(qr PRIVATE cublas cusolver)

sprat_add_executable(product tuned/product.sprat VARIANTS tuned/product.cu)

sprat_add_executable(mandelbrot pipelines/mandelbrot.sprat)
sprat_add_executable(rays pipelines/rays.sprat pipelines/y4m.c)
sprat_add_executable(lanes pipelines/lanes.sprat pipelines/y4m.c)

# NAME-mpi is linked from NAME's objects, since --mpi changes nothing in them.
function(add_twin_for_mpirun name)
    get_target_property(objects ${name} SOURCES)
    list(FILTER objects INCLUDE REGEX "\\.o$")
    sprat_add_executable(${name}-mpi $<TARGET_OBJECTS:${name}> ${objects} OPTIONS --mpi)
    add_dependencies(${name}-mpi ${name})
    foreach(property LINK_LIBRARIES CXX_LINKER_LAUNCHER)
        get_property(value TARGET ${name} PROPERTY ${property})
        set_property(TARGET ${name}-mpi APPEND PROPERTY ${property} ${value})
    endforeach()
endfunction()

find_package(MPI 3 QUIET COMPONENTS C)
if(MPI_C_FOUND AND TARGET fluid)
    add_twin_for_mpirun(fluid)
    add_twin_for_mpirun(lu)
endif()

if(SPRAT_STB_INCLUDE_DIR)
    add_subdirectory(collaborative)
endif()

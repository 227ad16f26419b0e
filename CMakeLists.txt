cmake_minimum_required(VERSION 3.25)
project(Sprat VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "C with kernels and streams, placed on CPU or GPU by energy")

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
option(SPRAT_WERROR "Treat compiler warnings as errors" OFF)
option(SPRAT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(cmake/Components.cmake)
include(cmake/Sanitizers.cmake)

if(SPRAT_TESTS)
    enable_testing()
endif()

foreach(folder abi energy runtime ir grammar frontend codegen driver tools examples benchmarks tests)
    if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
        add_subdirectory(${folder})
    endif()
endforeach()

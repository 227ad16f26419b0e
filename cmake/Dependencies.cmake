# Finds all that the chosen parts need. Whatever is missing or too old is named in one message, with its packages.

set(lacking "")
set(debian_packages "")

# sprat_need(PACKAGE WHAT CONDITION...): unless the condition holds, WHAT is lacking, and Debian's PACKAGE has it.
macro(sprat_need package what)
    if(NOT (${ARGN}))
        string(APPEND lacking "\n  - ${what}")
        list(APPEND debian_packages ${package})
    endif()
endmacro()

macro(sprat_stop_if_lacking)
    if(lacking)
        list(REMOVE_DUPLICATES debian_packages)
        list(JOIN debian_packages " " debian_packages)
        message(FATAL_ERROR "SPRAT needs:${lacking}\n"
            "On Debian 12:\n  apt-get install ${debian_packages}\n"
            "Elsewhere, or without root, use the conda environment and a new build folder:\n"
            "  conda env create --file ${PROJECT_SOURCE_DIR}/environment.yml && conda activate sprat\n")
    endif()
endmacro()

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    message(FATAL_ERROR "SPRAT needs Linux on x86-64, not ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

set(oldest_GNU 11)
set(oldest_Clang 16)
sprat_need(g++ "GCC ${oldest_GNU} or Clang ${oldest_Clang}, or newer (${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION})"
    NOT CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")

find_package(Threads REQUIRED)
find_path(SPRAT_TOML_INCLUDE_DIR toml++/toml.h)
sprat_need(libtomlplusplus-dev "toml++ 3" SPRAT_TOML_INCLUDE_DIR)
find_path(SPRAT_OPENCL_INCLUDE_DIR CL/cl_icd.h)
sprat_need(opencl-c-headers "the OpenCL headers, of 2020 or later" SPRAT_OPENCL_INCLUDE_DIR)
find_package(nlohmann_json 3.9 QUIET)
sprat_need(nlohmann-json3-dev "nlohmann/json 3.9 or newer" nlohmann_json_FOUND)
if(SPRAT_COMPILER STREQUAL AUTO)
    sprat_stop_if_lacking()
endif()

if(SPRAT_COMPILER)
    find_package(fmt 9 QUIET)
    sprat_need(libfmt-dev "{fmt} 9 or newer" fmt_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/Llvm.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/Antlr.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()

if(SPRAT_COMPILER STREQUAL AUTO AND lacking) # as pip asks
    message(WARNING "Building without spratc, which needs:${lacking}\n")
    foreach(part COMPILER EXAMPLES BENCHMARKS TESTS)
        set(SPRAT_${part} OFF)
    endforeach()
    set(lacking "")
endif()

if(SPRAT_EXAMPLES)
    find_path(SPRAT_EIGEN_INCLUDE_DIR eigen3/Eigen/Core)
    sprat_need(libeigen3-dev "Eigen 3, for the examples (or -DSPRAT_EXAMPLES=OFF)" SPRAT_EIGEN_INCLUDE_DIR)
    find_path(SPRAT_STB_INCLUDE_DIR stb/stb_image_write.h)
    if(NOT SPRAT_STB_INCLUDE_DIR) # conda-forge has none
        message(NOTICE "stb/stb_image_write.h (Debian's libstb-dev) is missing, so the fluid and collaborative "
            "examples are left out")
    endif()
endif()

if(SPRAT_TESTS)
    find_package(GTest CONFIG QUIET)
    sprat_need(libgmock-dev "GoogleTest and GoogleMock, for the tests (or -DSPRAT_TESTS=OFF)" TARGET GTest::gmock)
    find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
    sprat_need(python3 "Python 3.9 or newer, for the tests (or -DSPRAT_TESTS=OFF)" Python3_FOUND)
endif()

sprat_stop_if_lacking()

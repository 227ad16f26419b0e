# A user's project, which scripts/test-packages builds outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(Heat LANGUAGES C)

if(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(Sprat GIT_REPOSITORY ${REPOSITORY} GIT_TAG main
        # Only so that scripts/cached-compile finds SPRAT's objects again:
        SOURCE_DIR ${CLONE} BINARY_DIR ${CLONE}/build PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
    FetchContent_MakeAvailable(Sprat)
else()
    find_package(Sprat 0.1 REQUIRED)
endif()

sprat_add_executable(heat heat.sprat)

sprat_add_library(triple SHARED triple.sprat HEADER triple.h OPTIONS --no-cuda)
add_executable(caller caller.c)
target_link_libraries(caller PRIVATE triple)

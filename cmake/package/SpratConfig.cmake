# What find_package(Sprat) reads. A build tree has an installation's shape, so FetchContent reads this too.
if(CMAKE_VERSION VERSION_LESS 3.25)
    set(Sprat_FOUND FALSE)
    set(Sprat_NOT_FOUND_MESSAGE "SPRAT needs CMake 3.25 or newer, not ${CMAKE_VERSION}")
    return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SpratTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/SpratFunctions.cmake")

# Puts the CMake package in the build tree, and reads it from there: the examples, and a project that has fetched this
# one, get what find_package(Sprat) gives.

include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/Sprat)
foreach(file SpratConfig.cmake SpratFunctions.cmake SpratTargets.cmake link-with-spratc)
    configure_file(cmake/package/${file} ${package}/${file} COPYONLY)
endforeach()
write_basic_package_version_file(${package}/SpratConfigVersion.cmake COMPATIBILITY SameMajorVersion)

include(${package}/SpratConfig.cmake)
add_dependencies(Sprat::spratc spratc)
add_dependencies(Sprat::sprat sprat)
add_dependencies(Sprat::runtime sprat_runtime sprat_energy)

if(NOT SPRAT_COMPILER)
    return()
endif()

add_executable(spratc main.cpp)
target_link_libraries(spratc PRIVATE sprat_driver sprat_warnings)
add_dependencies(spratc sprat_runtime sprat_energy sprat_library) # it links programs and libraries with them
add_dependencies(spratc sprat_opencl_library)

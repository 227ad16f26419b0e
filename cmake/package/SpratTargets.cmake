# Sprat::spratc, Sprat::sprat, Sprat::headers and Sprat::runtime, found from this file's place in lib/cmake/Sprat.
# They are not exported from the build's own targets, which would oblige a C project to enable C++.
cmake_policy(VERSION 3.25)
if(TARGET Sprat::spratc)
    return()
endif()

block()
    file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" here) # /lib can be a link to /usr/lib
    get_filename_component(home "${here}/../../.." ABSOLUTE)

    foreach(program spratc sprat)
        add_executable(Sprat::${program} IMPORTED GLOBAL)
        set_target_properties(Sprat::${program} PROPERTIES IMPORTED_LOCATION "${home}/bin/${program}")
    endforeach()

    add_library(Sprat::headers INTERFACE IMPORTED GLOBAL)
    set_target_properties(Sprat::headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${home}/include")

    # This follows Toolchain::link_command, for targets that spratc does not link itself.
    # --undefined finds a main that is in an archive, as GoogleTest's is.
    add_library(Sprat::runtime INTERFACE IMPORTED GLOBAL)
    target_link_libraries(Sprat::runtime INTERFACE Sprat::headers)
    foreach(library "${home}/lib/libsprat_runtime.a" "${home}/lib/libsprat_energy.a"
            "$<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++>" pthread dl m)
        set_property(TARGET Sprat::runtime APPEND PROPERTY INTERFACE_LINK_LIBRARIES
            "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:SPRAT_LINKED_BY_SPRATC>>>:${library}>")
    endforeach()
    set(flags --wrap=main,--wrap=exit,--export-dynamic-symbol=sprat_entries,--undefined=main)
    target_link_options(Sprat::runtime INTERFACE "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:${flags}>")
endblock()

# Sprat::spratc, Sprat::sprat and Sprat::runtime, found from this file's place in lib/cmake/Sprat.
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

    # This follows Toolchain::link_command. --undefined finds a main that is in an archive, as GoogleTest's is.
    set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
    add_library(Sprat::runtime STATIC IMPORTED GLOBAL)
    set_target_properties(Sprat::runtime PROPERTIES
        IMPORTED_LOCATION "${home}/lib/libsprat_runtime.a"
        INTERFACE_INCLUDE_DIRECTORIES "${home}/include"
        INTERFACE_LINK_LIBRARIES "${home}/lib/libsprat_energy.a;$<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++>;pthread;dl;m"
        INTERFACE_LINK_OPTIONS "$<${is_program}:LINKER:--wrap=main,--wrap=exit,--export-dynamic-symbol=sprat_entries,--undefined=main>")
endblock()

# Functions that put .sprat files in ordinary CMake targets. docs/installing.md describes them.
cmake_policy(VERSION 3.25)

# sprat_add_executable(NAME [EXCLUDE_FROM_ALL] SOURCES... [HEADER FILE] [OPTIONS FLAGS...]
#     [VARIANTS FILES...] [VARIANT_OPTIONS FLAGS...])
function(sprat_add_executable name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "" "")
    add_executable(${name})
    if(arg_EXCLUDE_FROM_ALL)
        set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
    sprat_target_sources(${name} ${arg_UNPARSED_ARGUMENTS})
endfunction()

# sprat_add_library(NAME [STATIC|SHARED|MODULE|OBJECT] [EXCLUDE_FROM_ALL] SOURCES... [HEADER FILE] [OPTIONS FLAGS...]
#     [VARIANTS FILES...] [VARIANT_OPTIONS FLAGS...])
function(sprat_add_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL" "" "")
    set(kind "")
    if(ARGC GREATER 1 AND ARGV1 MATCHES "^(STATIC|SHARED|MODULE|OBJECT)$")
        list(POP_FRONT arg_UNPARSED_ARGUMENTS kind)
    endif()
    add_library(${name} ${kind})
    if(arg_EXCLUDE_FROM_ALL)
        set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
    sprat_target_sources(${name} ${arg_UNPARSED_ARGUMENTS})
endfunction()

# sprat_target_sources(TARGET [PRIVATE] SOURCES... [HEADER FILE] [OPTIONS FLAGS...]
#     [VARIANTS FILES...] [VARIANT_OPTIONS FLAGS...])
function(sprat_target_sources target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "PRIVATE" "HEADER" "OPTIONS;VARIANTS;VARIANT_OPTIONS")
    if(NOT TARGET ${target})
        message(FATAL_ERROR "sprat_target_sources: there is no target '${target}'")
    elseif("HEADER" IN_LIST arg_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "${target}: HEADER needs a file name")
    endif()
    _sprat_link(${target})
    if("--mpi" IN_LIST arg_OPTIONS OR "--mpi" IN_LIST SPRAT_OPTIONS)
        _sprat_link_mpi(${target})
    endif()

    set(made "")
    set(headers "")
    foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
        if(source MATCHES "^(PUBLIC|INTERFACE)$")
            message(FATAL_ERROR "${target}: SPRAT sources cannot be ${source}; link a library of them instead")
        elseif(source MATCHES "\\.[sS][pP][rR][aA][tT]$")
            _sprat_compile(${target} "${source}")
        else()
            target_sources(${target} PRIVATE "${source}")
        endif()
    endforeach()
    if(arg_VARIANTS)
        _sprat_compile_variants(${target})
    endif()
    if(DEFINED arg_HEADER)
        _sprat_join_headers(${target} "${arg_HEADER}")
        _sprat_guard_archive(${target})
    endif()

    # A custom command serves only the targets of its own folder.
    get_target_property(folder ${target} BINARY_DIR)
    if(made AND NOT folder STREQUAL CMAKE_CURRENT_BINARY_DIR)
        string(MD5 key "${made}")
        add_custom_target(${target}.${key} DEPENDS ${made})
        add_dependencies(${target} ${target}.${key})
        foreach(configuration "${CMAKE_BUILD_TYPE}" ${CMAKE_CONFIGURATION_TYPES})
            string(REPLACE "$<CONFIG>" "${configuration}" files "${made}")
            set_source_files_properties(${files} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
        endforeach()
    endif()
    target_sources(${target} PRIVATE ${made})
endfunction()

# Gives the target the runtime. Properties are set directly, since target_link_libraries would bind the project to
# one of its two signatures.
function(_sprat_link target)
    get_target_property(done ${target} SPRAT_LINKED)
    if(done)
        return()
    endif()
    set_target_properties(${target} PROPERTIES SPRAT_LINKED ON)
    set(for_users Sprat::runtime)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
        _sprat_link_with_spratc(${target})
        set(for_users Sprat::headers)
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Sprat::runtime)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${for_users})

    # CMake takes the linker from the sources' languages, and a target may have no sources but SPRAT's.
    if(CMAKE_CXX_COMPILER_LOADED)
        set(ending cpp)
    elseif(CMAKE_C_COMPILER_LOADED)
        set(ending c)
    else()
        message(FATAL_ERROR "${target}: SPRAT needs a linker, so project() must enable C or CXX")
    endif()
    set(empty "${CMAKE_CURRENT_BINARY_DIR}/${target}.sprat.dir/empty.${ending}")
    file(CONFIGURE OUTPUT "${empty}" CONTENT "typedef int sprat_nothing;\n")
    target_sources(${target} PRIVATE "${empty}")
endfunction()

# What `spratc --mpi` adds when it links a program. A library is the same with or without it.
function(_sprat_link_mpi target)
    get_target_property(type ${target} TYPE)
    get_target_property(done ${target} SPRAT_LINKED_TO_MPI)
    if(done OR NOT type STREQUAL "EXECUTABLE")
        return()
    elseif(NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "${target}: --mpi needs project() to enable C")
    endif()
    find_package(MPI 3 REQUIRED COMPONENTS C)
    set(link "${CMAKE_CURRENT_BINARY_DIR}/${target}.sprat.dir/mpi.c")
    file(CONFIGURE OUTPUT "${link}" CONTENT "#include <sprat/mpi.c>\n")
    target_sources(${target} PRIVATE "${link}")
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES MPI::MPI_C)
    set_target_properties(${target} PROPERTIES SPRAT_LINKED_TO_MPI ON)
endfunction()

# Only spratc can add a shared library's guards, or leave CUDA's libraries to be loaded when they are needed.
function(_sprat_link_with_spratc target)
    get_target_property(spratc Sprat::spratc IMPORTED_LOCATION)
    cmake_path(GET spratc PARENT_PATH bin)
    cmake_path(GET bin PARENT_PATH home)
    set(launcher /bin/sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link-with-spratc" "${spratc}")
    set_target_properties(${target} PROPERTIES SPRAT_LINKED_BY_SPRATC ON
        C_LINKER_LAUNCHER "${launcher}" CXX_LINKER_LAUNCHER "${launcher}"
        INTERPROCEDURAL_OPTIMIZATION OFF) # its linker cannot read another compiler's intermediate code
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${home}/lib/libsprat_runtime.a")
endfunction()

# A static library with a header is for callers who expect statuses, so spratc adds the guards to CMake's archive.
function(_sprat_guard_archive target)
    get_target_property(type ${target} TYPE)
    get_target_property(folder ${target} BINARY_DIR)
    get_target_property(done ${target} SPRAT_GUARDED)
    if(done OR NOT type STREQUAL "STATIC_LIBRARY")
        return()
    elseif(NOT folder STREQUAL CMAKE_CURRENT_BINARY_DIR)
        message(WARNING "${target}: an error in its functions will end the process, "
            "since HEADER is not given in the folder that made the library")
        return()
    endif()
    set_target_properties(${target} PROPERTIES SPRAT_GUARDED ON INTERPROCEDURAL_OPTIMIZATION OFF)
    set(archive "$<TARGET_FILE:${target}>")
    add_custom_command(TARGET ${target} POST_BUILD
        COMMAND Sprat::spratc --archive "${archive}" -o "${archive}.guarded"
        COMMAND "${CMAKE_COMMAND}" -E rename "${archive}.guarded" "${archive}"
        COMMAND "${CMAKE_RANLIB}" "${archive}" # it can read the symbols of another compiler's intermediate code
        VERBATIM)
endfunction()

# The flags that the target's properties and the build type stand for.
function(_sprat_flags target result)
    set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    set(${result}
        "$<$<CONFIG:Debug>:-O0>"
        "$<$<CONFIG:Debug,RelWithDebInfo>:-g>"
        "$<$<CONFIG:Release,RelWithDebInfo,MinSizeRel>:-DNDEBUG>"
        "$<$<NOT:$<STREQUAL:${folders},>>:-I$<JOIN:${folders},$<SEMICOLON>-I>>"
        "$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},$<SEMICOLON>-D>>"
        PARENT_SCOPE)
endfunction()

# Adds the rule for one source, with the caller's arg_OPTIONS and arg_HEADER. Appends to its `made` and `headers`.
# Any more arguments are objects that declare variants.
function(_sprat_compile target source)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set_property(TARGET ${target} APPEND PROPERTY SPRAT_SOURCES "${source}")
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE shown)
    cmake_path(GET source STEM LAST_ONLY stem)
    string(MAKE_C_IDENTIFIER "${stem}" stem)
    string(MD5 key "${shown}")
    string(SUBSTRING ${key} 0 8 key)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.sprat.dir")
    set(base "${folder}/${stem}-${key}")
    set(object "${base}$<CONFIG>.o")

    _sprat_flags(${target} flags)
    set(outputs "${object}")
    if(DEFINED arg_HEADER)
        list(APPEND outputs "${base}$<CONFIG>.h")
        list(APPEND flags "--header=${base}$<CONFIG>.h")
        set(headers ${headers} "${base}$<CONFIG>.h" PARENT_SCOPE)
    endif()
    get_property(own_headers GLOBAL PROPERTY SPRAT_SHIPPED_HEADERS) # they change only where SPRAT is being built
    add_custom_command(OUTPUT ${outputs}
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND Sprat::spratc "${flags};${SPRAT_OPTIONS};${arg_OPTIONS}"
            -MMD -MF "${object}.d" -c "${source}" ${ARGN} -o "${object}"
        DEPENDS "${source}" ${ARGN} Sprat::spratc ${own_headers}
        DEPFILE "${object}.d"
        COMMENT "Compiling ${shown} with spratc"
        COMMAND_EXPAND_LISTS VERBATIM)
    set(made ${made} "${object}" PARENT_SCOPE)

    get_target_property(type ${target} TYPE)
    if(type STREQUAL "OBJECT_LIBRARY")
        _sprat_pass_on(${target} "${base}")
    endif()
endfunction()

# The caller's arg_VARIANTS are checked against the objects that it has `made`, to which their own are appended.
function(_sprat_compile_variants target)
    set(declaring ${made})
    unset(arg_HEADER)
    list(APPEND arg_OPTIONS ${arg_VARIANT_OPTIONS})
    foreach(source IN LISTS arg_VARIANTS)
        _sprat_compile(${target} "${source}" ${declaring})
    endforeach()
    set(made ${made} PARENT_SCOPE)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
        _sprat_link_with_spratc(${target})
    endif()
endfunction()

# An OBJECT library passes on only what CMake itself compiled. An imported one can name any object.
function(_sprat_pass_on target base)
    set(carrier ${target}.sprat)
    if(NOT TARGET ${carrier})
        add_library(${carrier} OBJECT IMPORTED GLOBAL)
        target_sources(${target} INTERFACE "$<BUILD_INTERFACE:$<TARGET_OBJECTS:${carrier}>>")
    endif()
    set_property(TARGET ${carrier} APPEND PROPERTY IMPORTED_OBJECTS "${base}${CMAKE_BUILD_TYPE}.o")
    foreach(configuration IN LISTS CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${configuration} upper)
        set_property(TARGET ${carrier} APPEND PROPERTY IMPORTED_CONFIGURATIONS ${upper})
        set_property(TARGET ${carrier} APPEND PROPERTY IMPORTED_OBJECTS_${upper} "${base}${configuration}.o")
    endforeach()
endfunction()

# Makes one header of the caller's `headers`, for the target and whatever links it. Appends to the caller's `made`.
function(_sprat_join_headers target header)
    if(NOT headers)
        message(FATAL_ERROR "${target}: HEADER needs a .sprat source in the same call")
    endif()
    cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    if(EXISTS "${header}")
        file(READ "${header}" start LIMIT 100)
        if(NOT start MATCHES "^$|^/. Generated by spratc")
            message(FATAL_ERROR "${target}: HEADER would overwrite ${header}, which spratc did not write")
        endif()
    endif()
    cmake_path(GET header PARENT_PATH folder)
    cmake_path(GET header FILENAME name)
    get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(has_configurations)
        string(APPEND folder "/$<CONFIG>")
    endif()
    add_custom_command(OUTPUT "${folder}/${name}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND "${CMAKE_COMMAND}" -E cat ${headers} > "${folder}/${name}"
        DEPENDS ${headers}
        COMMENT "Writing ${name}"
        VERBATIM)
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
    set(made ${made} "${folder}/${name}" PARENT_SCOPE)
endfunction()

# add_executable and its kin take a .sprat file without a word and never compile it, which shows only as a failed link.
function(_sprat_warn_of_ignored_sources folder)
    get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_target_property(type ${target} TYPE)
        if(type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
            continue()
        endif()
        get_target_property(sources ${target} SOURCES)
        get_target_property(compiled ${target} SPRAT_SOURCES)
        list(FILTER sources INCLUDE REGEX "\\.[sS][pP][rR][aA][tT]$")
        foreach(source IN LISTS sources)
            cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE OUTPUT_VARIABLE path)
            get_source_file_property(only_listed "${path}" DIRECTORY "${folder}" HEADER_FILE_ONLY)
            if(NOT path IN_LIST compiled AND NOT only_listed)
                message(WARNING "${target}: CMake will not compile ${source}; "
                    "add it with sprat_target_sources(${target} ${source})")
            endif()
        endforeach()
    endforeach()
    get_directory_property(subfolders DIRECTORY "${folder}" SUBDIRECTORIES)
    foreach(subfolder IN LISTS subfolders)
        _sprat_warn_of_ignored_sources("${subfolder}")
    endforeach()
endfunction()

cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CANCEL_CALL sprat_ignored_sources) # of an earlier find_package
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID sprat_ignored_sources
    CALL _sprat_warn_of_ignored_sources "${CMAKE_SOURCE_DIR}")

# What every folder's CMakeLists.txt is written with.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_C_FLAGS_RELEASE "-O2")
    set(CMAKE_CXX_FLAGS_RELEASE "-O2")
endif()

# The build tree has an installation's shape: spratc finds ../include and ../lib from its own place.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
foreach(configuration ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} configuration)
    foreach(kind ARCHIVE LIBRARY RUNTIME)
        set(CMAKE_${kind}_OUTPUT_DIRECTORY_${configuration} ${CMAKE_${kind}_OUTPUT_DIRECTORY})
    endforeach()
endforeach()
set(SPRAT_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)

add_library(sprat_warnings INTERFACE)
target_compile_options(sprat_warnings INTERFACE
    -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${SPRAT_WERROR}>:-Werror>)

# sprat_join_sources(TARGET [SOURCES_TO_KEEP_APART...]): most of a source's time goes into its headers.
set(SPRAT_JOINED_SOURCES 12 CACHE STRING "How many sources are compiled as one: 1 for each alone, 0 for all")
function(sprat_join_sources target)
    if(NOT SPRAT_JOINED_SOURCES EQUAL 1)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${SPRAT_JOINED_SOURCES})
    endif()
    if(ARGN)
        set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
endfunction()

# sprat_component(NAME SOURCES...): the current folder as the static library sprat_NAME.
# Its headers are included as "NAME/file.h". Each component has an include root that holds it alone,
# so including a component that is not linked fails the build.
function(sprat_component name)
    set(root ${PROJECT_BINARY_DIR}/roots/${name})
    file(MAKE_DIRECTORY ${root})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${name} SYMBOLIC)
    add_library(sprat_${name} STATIC ${ARGN})
    target_include_directories(sprat_${name} PUBLIC ${root})
    target_link_libraries(sprat_${name} PRIVATE sprat_warnings)
endfunction()

# sprat_ship_headers(FOLDER FILES...): headers that compiled programs include as <FOLDER/file.h>.
function(sprat_ship_headers folder)
    foreach(header ${ARGN})
        cmake_path(GET header FILENAME name)
        configure_file(${header} ${SPRAT_INCLUDE_DIR}/${folder}/${name} COPYONLY)
        set_property(GLOBAL APPEND PROPERTY SPRAT_SHIPPED_HEADERS ${SPRAT_INCLUDE_DIR}/${folder}/${name})
    endforeach()
endfunction()

# sprat_unit_tests(NAME SOURCES... LINK LIBRARIES...): a GoogleTest program whose cases run under CTest as NAME.*.
function(sprat_unit_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
    add_executable(${name}_tests ${arg_UNPARSED_ARGUMENTS})
    sprat_join_sources(${name}_tests)
    target_link_libraries(${name}_tests PRIVATE ${arg_LINK} GTest::gmock GTest::gtest_main sprat_warnings)
    target_compile_options(${name}_tests PRIVATE -O0) # GoogleTest's macros are slow to optimise
    set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST)
endfunction()

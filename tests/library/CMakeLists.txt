set(library ${CMAKE_CURRENT_BINARY_DIR}/libheat.so)
get_property(shipped_headers GLOBAL PROPERTY SPRAT_SHIPPED_HEADERS)
add_custom_command(OUTPUT ${library} heat.h
    COMMAND spratc --no-cuda --check -shared --header=heat.h ${CMAKE_CURRENT_SOURCE_DIR}/heat.sprat -o ${library}
    DEPENDS heat.sprat body.h spratc sprat_library sprat_runtime sprat_energy ${shipped_headers}
    VERBATIM)
sprat_unit_tests(library callers_test.cpp cpp_test.cpp heat.h LINK ${library} sprat_abi)
target_include_directories(library_tests PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(library_tests PRIVATE
    SIMULATED_PROFILE="${PROJECT_SOURCE_DIR}/profiles/simulated-workstation.toml")

foreach(suite Headers Linking)
    add_test(NAME library.${suite} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_building.py -v ${suite})
    set_tests_properties(library.${suite} PROPERTIES
        ENVIRONMENT "SPRATC=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/spratc;CLANG=${SPRAT_CLANG};CC=${CMAKE_C_COMPILER};CXX=${CMAKE_CXX_COMPILER}"
        FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()

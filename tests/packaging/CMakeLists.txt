foreach(suite CMakeFunctions Manual Toolkits Tidy)
    add_test(NAME packaging.${suite}
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_packaging.py -v ${suite})
    set_tests_properties(packaging.${suite} PROPERTIES
        ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND};CLANG=${SPRAT_CLANG}"
        SKIP_REGULAR_EXPRESSION "OK \\(skipped" FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()

# The package in python/, with this build tree in place of what a wheel bundles.

function(sprat_has_numpy result python)
    execute_process(COMMAND ${python} -c "import numpy" RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(SPRAT_NUMPY_PYTHON NAMES ${Python3_EXECUTABLE} python3 VALIDATOR sprat_has_numpy)

foreach(suite kernels streams functions loading process real_gpu)
    if(SPRAT_NUMPY_PYTHON)
        add_test(NAME python.${suite} COMMAND ${SPRAT_NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py -v)
    else()
        add_test(NAME python.${suite} COMMAND ${CMAKE_COMMAND} -E echo "OK (skipped: no Python here has NumPy)")
    endif()
    set(environment
        PYTHONPATH=${PROJECT_SOURCE_DIR}/python SPRAT_HOME=${PROJECT_BINARY_DIR}
        SPRAT_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
    set_tests_properties(python.${suite} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600
        SKIP_REGULAR_EXPRESSION "OK \\(skipped" FAIL_REGULAR_EXPRESSION "Ran 0 tests")
endforeach()

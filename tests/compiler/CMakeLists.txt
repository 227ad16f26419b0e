# add_suites(FILE CLASSES...): each class of test_FILE.py as the test compiler.CLASS.
function(add_suites file)
    foreach(suite ${ARGN})
        add_test(NAME compiler.${suite}
            COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${file}.py -v ${suite})
        set_tests_properties(compiler.${suite} PROPERTIES
            ENVIRONMENT "SPRATC=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/spratc;CLANG=${SPRAT_CLANG}"
            SKIP_REGULAR_EXPRESSION "OK \\(skipped" FAIL_REGULAR_EXPRESSION "Ran 0 tests")
    endforeach()
endfunction()

add_suites(spratc CommandLine SeparateCompilation Emit Debugging CudaToolkit)
add_suites(files Outputs Interruptions Paths Encodings)
add_suites(limits Limits)
add_suites(opencl BrokenDrivers OnPocl)
add_suites(pipelines Pipelines)
add_suites(ranks RankTrouble RankTraffic)
add_suites(variants ForeignVariants CudaVariants)

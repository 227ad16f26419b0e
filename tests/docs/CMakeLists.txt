if(NOT TARGET spratc OR NOT TARGET sprat)
    return()
endif()

set(python ${Python3_EXECUTABLE} -B)
set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME docs.code COMMAND ${python} ${here}/check_code.py --build ${PROJECT_BINARY_DIR}
    --omit ${PROJECT_SOURCE_DIR}/examples/tutorial/README.md)
add_test(NAME docs.tutorial COMMAND ${python} ${here}/test_tutorial.py ${PROJECT_BINARY_DIR})
add_test(NAME docs.errors COMMAND ${python} ${here}/test_errors.py $<TARGET_FILE:spratc>)
add_test(NAME docs.text COMMAND ${python} ${here}/check_text.py)
add_test(NAME docs.checks COMMAND ${python} ${here}/test_checks.py ${PROJECT_BINARY_DIR})

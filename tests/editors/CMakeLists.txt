foreach(engine Vim TextMate)
    add_test(NAME editors.${engine} COMMAND env python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_editors.py ${engine})
    set_tests_properties(editors.${engine} PROPERTIES SKIP_RETURN_CODE 77
        ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/editor-tools/bin)
endforeach()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
    OUTPUT ${generated}/SpratParser.cpp ${generated}/SpratParser.h
    COMMAND ${SPRAT_ANTLR} -Dlanguage=Cpp -no-listener -Werror -package sprat -o ${generated} SpratParser.g4
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS SpratParser.g4
    COMMENT "Generating the parser from SpratParser.g4")

sprat_component(grammar find.cpp parser.cpp pipelines.cpp tokens.cpp ${generated}/SpratParser.cpp)
target_include_directories(sprat_grammar SYSTEM PRIVATE ${generated} ${SPRAT_ANTLR_INCLUDE})
target_link_libraries(sprat_grammar PRIVATE ${SPRAT_ANTLR_RUNTIME})
# ANTLR 4.7 writes u8"" strings where it wants plain ones.
target_compile_options(sprat_grammar PRIVATE -fno-char8_t -O1)
set_source_files_properties(${generated}/SpratParser.cpp PROPERTIES COMPILE_OPTIONS -w)

add_library(fuzz_replay OBJECT replay.cpp)
target_link_libraries(fuzz_replay PRIVATE sprat_warnings)

# sprat_fuzzer(NAME [SOURCES files...] [LINK libraries...]): the program fuzz_NAME, from NAME/fuzzer.cpp. It is a fuzzer
# in scripts/fuzz's tree. In any other it only replays files, and the test robustness.NAME gives it NAME/seeds.
function(sprat_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
    add_executable(fuzz_${name} ${name}/fuzzer.cpp ${arg_SOURCES})
    target_include_directories(fuzz_${name} PRIVATE .)
    target_link_libraries(fuzz_${name} PRIVATE ${arg_LINK} sprat_warnings)
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    if(SPRAT_SANITIZE MATCHES fuzzer)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_compile_options(fuzz_${name} PRIVATE -O0)
        target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
        add_test(NAME robustness.${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}/seeds)
    endif()
endfunction()

set(lu ${PROJECT_SOURCE_DIR}/examples/lu)
sprat_fuzzer(matrix_market SOURCES ${lu}/matrix_market.cpp ${lu}/text_file.cpp)
target_include_directories(fuzz_matrix_market PRIVATE ${lu})

foreach(suite Address Thread)
    add_test(NAME robustness.Sanitized${suite}
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_sanitized_programs.py $<TARGET_FILE:spratc> ${suite})
endforeach()

sprat_fuzzer(frontend SOURCES frontend/mutator.cpp LINK sprat_frontend sprat_codegen)
target_compile_definitions(fuzz_frontend PRIVATE SPRAT_CLANG="${SPRAT_CLANG}" SPRAT_INCLUDE_DIR="${SPRAT_INCLUDE_DIR}")

# Builds the whole tree under sanitizers, with Clang. scripts/sanitize and scripts/fuzz each keep such a tree.

set(SPRAT_SANITIZE "" CACHE STRING "A list for -fsanitize=; with 'fuzzer' in it, tests/robustness links libFuzzer")
if(NOT SPRAT_SANITIZE)
    return()
endif()

string(REPLACE fuzzer fuzzer-no-link sanitizers ${SPRAT_SANITIZE})
if(sanitizers MATCHES undefined)
    string(APPEND sanitizers ,float-cast-overflow)
endif()
add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS SPRAT_SANITIZED)
add_link_options(-fsanitize=${sanitizers} -fuse-ld=lld)

# sprat_precompile(TARGETS...): parsing the standard library is most of the work in these trees, so it is done once.
function(sprat_precompile)
    add_library(sprat_precompiled OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cpp)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
    target_precompile_headers(sprat_precompiled PRIVATE <bits/stdc++.h>)
    foreach(target ${ARGN})
        target_precompile_headers(${target} REUSE_FROM sprat_precompiled)
    endforeach()
    foreach(tests energy_tests runtime_tests)
        target_precompile_headers(${tests} PRIVATE <bits/stdc++.h> <gmock/gmock.h>)
    endforeach()
endfunction()
cmake_language(DEFER CALL sprat_precompile sprat_ir sprat_codegen sprat_energy sprat_runtime sprat_calibrate sprat_report)

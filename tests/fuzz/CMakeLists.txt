set(spratc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/spratc)
set(fuzz ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --spratc ${spratc})

# One seed for each family of programs. Together they have every rank but 4, structs, and inexact sums.
foreach(family_and_seed chains:3 sweeps:13 loops:2 control_flow:5 irregular:1)
    string(REPLACE ":" ";" pair ${family_and_seed})
    list(POP_FRONT pair family seed)
    set(options --quick --family=${family} --seed=${seed} --count=1 --folder=${family} ${SPRAT_ON_RANKS})
    if(family STREQUAL control_flow) # its streams are too small to need chunks
        list(APPEND options --allow-whole)
    endif()
    add_test(NAME fuzz.${family} COMMAND ${fuzz} ${options})
endforeach()

add_test(NAME fuzz.on-a-real-gpu COMMAND ${fuzz} --gpu --count=6 --folder=real-gpu)
add_test(NAME fuzz.irregular-on-a-real-gpu COMMAND ${fuzz} --gpu --family=irregular --count=3 --folder=real-gpu-irregular)
set_tests_properties(fuzz.on-a-real-gpu fuzz.irregular-on-a-real-gpu PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3000)

add_test(NAME fuzz.itself COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_fuzzer.py -v)
set_tests_properties(fuzz.itself PROPERTIES ENVIRONMENT SPRATC=${spratc})

set(runner ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py --spratc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/spratc)

# PoCL takes a second or so for each kernel, so the folders of many kernels are left to `run.py --opencl=portable`.
set(slow_on_pocl "^(vectors|reductions|streams)/")

# Where there is a CUDA toolkit, one architecture shows that the GPU code compiles.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.sprat)
foreach(program ${programs})
    string(REPLACE ".sprat" "" name ${program})
    set(options --flags=--cuda-arch=sm_80 ${SPRAT_ON_RANKS})
    if(NOT name MATCHES ${slow_on_pocl} OR name MATCHES "struct-streams|main-thread-exits")
        list(APPEND options ${SPRAT_ON_POCL})
    endif()
    add_test(NAME language.${name} COMMAND ${runner} ${CMAKE_CURRENT_SOURCE_DIR}/${program} ${options})
endforeach()

# These skip, to show what the others have left out.
if(NOT SPRAT_ON_RANKS)
    add_test(NAME language.on-several-ranks COMMAND ${runner} --ranks)
    set_tests_properties(language.on-several-ranks PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3000)
endif()
if(NOT SPRAT_ON_POCL)
    add_test(NAME language.on-pocl COMMAND ${runner} --opencl=portable)
    set_tests_properties(language.on-pocl PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3000)
endif()

add_test(NAME language.on-a-real-gpu COMMAND ${runner} --gpu)
set_tests_properties(language.on-a-real-gpu PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3000)

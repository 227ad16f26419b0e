if(NOT TARGET fluid)
    return()
endif()

foreach(suite SimulatedPlacement RealGpu FluidAccuracy FluidCommand LuResults LuInput PublishedMatrices
        CollaborativeResults CollaborativeCommand CollaborativeBenchmark CollaborativeGpu GraphFiles GraphPlacement
        TaskResults TasksOnGpu SimulatedQr PipelineResults PipelinesWithFfmpeg PipelinesOnGpu
        SamplesOnRanks SamplesAcrossNetworks)
    add_test(NAME examples.${suite}
        COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py
            --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${suite})
    set_tests_properties(examples.${suite} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

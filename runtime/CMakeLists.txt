sprat_component(runtime
    failure.cpp
    files.cpp
    last_thread.cpp
    machine.cpp
    process.cpp
    runtime.cpp
    settings.cpp
    text.cpp
    threads.cpp
    wrap.cpp
    accounts/call_log.cpp
    accounts/journal.cpp
    accounts/ledger.cpp
    accounts/meter.cpp
    accounts/pipeline_log.cpp
    accounts/power_account.cpp
    calls/call_check.cpp
    calls/call_runner.cpp
    calls/engine.cpp
    calls/frame.cpp
    calls/irregular.cpp
    calls/launcher.cpp
    calls/operands.cpp
    calls/recovery.cpp
    calls/reduction.cpp
    calls/sorting.cpp
    calls/tiling.cpp
    calls/window.cpp
    devices/compact.cpp
    devices/cpu/chain.cpp
    devices/cpu/cpu_device.cpp
    devices/cpu/cpu_lane.cpp
    devices/cpu/host_memory.cpp
    devices/cpu/limits.cpp
    devices/cpu/rapl.cpp
    devices/cpu/skew.cpp
    devices/cpu/thread_pool.cpp
    devices/cuda/batch.cpp
    devices/cuda/block_tuner.cpp
    devices/cuda/cuda_device.cpp
    devices/cuda/driver.cpp
    devices/cuda/entries.cpp
    devices/cuda/geometry.cpp
    devices/cuda/graphs.cpp
    devices/cuda/launch.cpp
    devices/cuda/mover.cpp
    devices/cuda/nvml.cpp
    devices/cuda/presence.cpp
    devices/cuda/session.cpp
    devices/opencl/drivers.cpp
    devices/opencl/launches.cpp
    devices/opencl/memory.cpp
    devices/opencl/opencl_device.cpp
    devices/opencl/programs.cpp
    devices/opencl/session.cpp
    devices/registry.cpp
    devices/simulated/simulated_device.cpp
    entries/caller_calls.cpp
    entries/caller_jumps.cpp
    entries/guard.cpp
    entries/host_calls.cpp
    entries/loans.cpp
    entries/outcome.cpp
    entries/pipeline_calls.cpp
    entries/table.cpp
    graph/assigner.cpp
    graph/crew.cpp
    graph/gate.cpp
    graph/scheduler.cpp
    graph/task_graph.cpp
    pieces/chunks.cpp
    pieces/divided_call.cpp
    pieces/merging.cpp
    pieces/partials.cpp
    pieces/pieces.cpp
    pieces/rows.cpp
    pieces/split.cpp
    pipelines/convoy.cpp
    pipelines/held_results.cpp
    pipelines/pipeline.cpp
    placement/auto_pieces.cpp
    placement/auto_policy.cpp
    placement/cache.cpp
    placement/experience.cpp
    placement/placement.cpp
    placement/probe.cpp
    placement/sharing.cpp
    placement/work.cpp
    ranks/distributor.cpp
    ranks/divided_rows.cpp
    ranks/division.cpp
    ranks/exchange.cpp
    ranks/job.cpp
    ranks/joint_report.cpp
    ranks/lookups.cpp
    ranks/one_rank.cpp
    ranks/ownership.cpp
    ranks/peers.cpp
    ranks/regions.cpp
    ranks/shares.cpp
    ranks/step.cpp
    reporting/explanation.cpp
    reporting/itinerary.cpp
    reporting/report_file.cpp
    reporting/report_json.cpp
    reporting/report_table.cpp
    reporting/report_trace.cpp
    reporting/report_words.cpp
    reporting/timeline.cpp
    streams/access.cpp
    streams/coherence.cpp
    streams/element_type.cpp
    streams/layout.cpp
    streams/memory_pool.cpp
    streams/region.cpp
    streams/storage.cpp
    streams/stream_table.cpp
    streams/transfer.cpp
    together/abreast.cpp
    together/fusing.cpp
    together/fusion_log.cpp
    together/passes.cpp
    together/run_of_calls.cpp
    together/together.cpp
    variants/arguments.cpp
    variants/imports.cpp
    variants/listing.cpp
    variants/variant_call.cpp
    variants/variants.cpp)
# The last has a private name that a neighbour has too. The others are linked only if they are called.
sprat_join_sources(sprat_runtime
    entries/caller_jumps.cpp entries/table.cpp variants/imports.cpp wrap.cpp reporting/explanation.cpp)

find_package(Threads REQUIRED)
target_link_libraries(sprat_runtime PUBLIC sprat_energy sprat_abi Threads::Threads ${CMAKE_DL_LIBS})

target_include_directories(sprat_runtime SYSTEM PRIVATE ${SPRAT_OPENCL_INCLUDE_DIR})
# The library is position-independent, where a function that can be interposed is never inlined.
target_compile_options(sprat_runtime PRIVATE -fno-semantic-interposition)

# What a library exports of the runtime. The rest of it stays hidden there.
set(exported entries/caller_jumps.cpp entries/library.cpp entries/table.cpp)
add_library(sprat_library STATIC ${exported})
target_link_libraries(sprat_library PRIVATE sprat_runtime sprat_warnings)

# A library with no kernels, for callers that make streams before they open any other. spratc links as this does.
add_library(sprat_shared SHARED ${exported})
target_link_libraries(sprat_shared PRIVATE sprat_runtime sprat_warnings)
target_link_options(sprat_shared PRIVATE
    -static-libstdc++ LINKER:--exclude-libs=ALL,--gc-sections,-Bsymbolic-functions,-z,nodelete)
set_target_properties(sprat_shared PROPERTIES OUTPUT_NAME sprat)

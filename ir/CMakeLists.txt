sprat_component(ir
    builtins.cpp expression.cpp kernel.cpp printer.cpp reductions.cpp type.cpp verify.cpp walk.cpp
    analyses/access.cpp analyses/cost.cpp analyses/irregular.cpp analyses/loops.cpp analyses/obstacles.cpp analyses/ranks.cpp analyses/splitting.cpp
    analyses/bulk.cpp analyses/changes.cpp analyses/counters.cpp analyses/reads.cpp analyses/slopes.cpp analyses/subscripts.cpp analyses/uniformity.cpp
    analyses/versions.cpp
    passes/find_strides.cpp passes/hoist_edges.cpp passes/hoist_gathers.cpp
    passes/hoist_taps.cpp passes/hold_pushes.cpp passes/insert_checks.cpp passes/mask_lanes.cpp passes/propagate_constants.cpp
    passes/split_structs.cpp passes/invert_roots.cpp passes/unroll_stencils.cpp
    passes/fuse.cpp passes/sweep.cpp)
sprat_join_sources(sprat_ir)
target_link_libraries(sprat_ir PUBLIC fmt::fmt)

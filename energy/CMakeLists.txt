sprat_component(energy
    heft.cpp
    hindsight.cpp
    plan_memory.cpp
    planner.cpp
    policy.cpp
    power.cpp
    power_fit.cpp
    profile.cpp
    profile_file.cpp
    profile_table.cpp
    shares.cpp
    text.cpp
    time_model.cpp
    tryouts.cpp)
sprat_join_sources(sprat_energy time_model.cpp) # a neighbour has one of its private names

# Every compiled program links this library, so toml++ is used as headers alone, not through its shared library.
target_include_directories(sprat_energy SYSTEM PRIVATE ${SPRAT_TOML_INCLUDE_DIR})
target_compile_definitions(sprat_energy PRIVATE TOML_HEADER_ONLY=1 TOML_ENABLE_FORMATTERS=0)

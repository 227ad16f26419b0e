sprat_unit_tests(energy
    aed_test.cpp
    contest_test.cpp
    heft_test.cpp
    hindsight_test.cpp
    planner_test.cpp
    power_test.cpp
    profile_test.cpp
    shares_test.cpp
    time_model_test.cpp
    tryouts_test.cpp
    LINK sprat_energy)
target_compile_definitions(energy_tests PRIVATE SPRAT_PROFILES_DIR="${PROJECT_SOURCE_DIR}/profiles")

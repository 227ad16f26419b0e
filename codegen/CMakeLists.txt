sprat_component(codegen
    explain.cpp pass_plan.cpp plan.cpp proposals.cpp sources.cpp unit.cpp
    targets/cuda_toolkit.cpp targets/llvm_cpp.cpp targets/llvm_objects.cpp targets/process.cpp
    text/description.cpp text/expressions.cpp text/functions.cpp text/irregular.cpp text/literals.cpp text/names.cpp
    text/pass.cpp text/proposals.cpp text/sorts.cpp text/statements.cpp text/vocabulary.cpp text/writer.cpp)
target_link_libraries(sprat_codegen PUBLIC sprat_ir PRIVATE sprat_abi sprat_llvm)
target_compile_definitions(sprat_codegen PRIVATE SPRAT_VERSION="${PROJECT_VERSION}")

sprat_ship_headers(sprat/prelude
    prelude/arithmetic.h prelude/base.h prelude/cpu.h prelude/cuda.h prelude/operands.h prelude/vectors.h
    prelude/cpu_steps.h prelude/cuda_loops.h prelude/quotients.h prelude/roots.h prelude/stacks.h prelude/structs.h)
sprat_ship_headers(sprat/prelude/sweeps prelude/sweeps/sweeps.h prelude/sweeps/tile.h)
sprat_ship_headers(sprat/prelude/maths
    prelude/maths/coefficients.h prelude/maths/error_function.h prelude/maths/exact.h prelude/maths/exponentials.h
    prelude/maths/fast.h prelude/maths/format.h prelude/maths/instructions.h prelude/maths/library.h
    prelude/maths/logarithms.h prelude/maths/powers.h prelude/maths/trigonometry.h)
sprat_ship_headers(sprat/prelude/irregular
    prelude/irregular/chain.h prelude/irregular/cpu.h prelude/irregular/cpu_sort.h prelude/irregular/cpu_team.h
    prelude/irregular/cuda.h prelude/irregular/cuda_sort.h prelude/irregular/cuda_team.h prelude/irregular/keys.h
    prelude/irregular/scatter.h prelude/irregular/updates.h)

sprat_component(codegen
    explain.cpp pass_plan.cpp plan.cpp proposals.cpp sources.cpp unit.cpp
    opencl/kernel.cpp opencl/launch.cpp opencl/source.cpp opencl/spelling.cpp opencl/traits.cpp
    targets/cuda_toolkit.cpp targets/llvm_cpp.cpp targets/llvm_objects.cpp targets/process.cpp
    text/description.cpp text/expressions.cpp text/functions.cpp text/irregular.cpp text/literals.cpp text/names.cpp
    text/pass.cpp text/proposals.cpp text/sorts.cpp text/spelling.cpp
    text/statements.cpp text/vocabulary.cpp text/writer.cpp)
sprat_join_sources(sprat_codegen)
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
sprat_ship_headers(sprat/prelude/opencl prelude/opencl/base.cl prelude/opencl/scan.cl prelude/opencl/sort.cl)

# The rest of OpenCL's prelude is printed from the C++ one. WebAssembly stands in as a target with no quirks.
add_executable(sprat-lower-library opencl/lower_library.cpp)
target_link_libraries(sprat-lower-library PRIVATE sprat_ir sprat_llvm sprat_warnings)
set_target_properties(sprat-lower-library PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(module ${CMAKE_CURRENT_BINARY_DIR}/library.ll)
set(library ${SPRAT_INCLUDE_DIR}/sprat/prelude/opencl/library.cl)
add_custom_command(OUTPUT ${library}
    COMMAND ${SPRAT_CLANG} -xc++ -std=c++20 -nostdinc -w -O2 --target=wasm64 -ffp-contract=off -fno-math-errno -fwrapv
        -fno-vectorize -fno-slp-vectorize -fno-jump-tables -fno-exceptions -I${PROJECT_SOURCE_DIR}/abi -S -emit-llvm
        -MD -MF ${module}.d -MT ${library} ${CMAKE_CURRENT_SOURCE_DIR}/prelude/opencl/library.h -o ${module}
    COMMAND sprat-lower-library ${module} ${library}
    DEPENDS sprat-lower-library
    DEPFILE ${module}.d
    VERBATIM)
add_custom_target(sprat_opencl_library DEPENDS ${library})
set_property(GLOBAL APPEND PROPERTY SPRAT_SHIPPED_HEADERS ${library})

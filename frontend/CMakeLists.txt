set(without_clang body/builder.cpp body/lints.cpp body/ranks.cpp host/workers.cpp symbol.cpp)
sprat_component(frontend ${without_clang}
    diagnostics.cpp names.cpp nesting.cpp preprocess.cpp rewrite.cpp signatures.cpp tokens.cpp translate.cpp types.cpp
    pipelines.cpp variants.cpp
    body/calls.cpp body/effects.cpp body/expressions.cpp body/kernel.cpp body/gathers.cpp body/library.cpp body/places.cpp body/statements.cpp body/variables.cpp
    host/bulk.cpp host/calls.cpp host/host.cpp host/pipelines.cpp host/sequences.cpp host/tree.cpp
    interface/describe.cpp interface/header_types.cpp)
target_link_libraries(sprat_frontend PUBLIC sprat_ir sprat_llvm PRIVATE sprat_abi sprat_grammar)
sprat_join_sources(sprat_frontend ${without_clang})
sprat_ship_headers(sprat host/host_prelude.h)

# The time goes into reading Clang's headers, and at run time into Clang itself.
target_precompile_headers(sprat_frontend PRIVATE <frontend/clang.h>) # with no folder in it, for ccache
set_source_files_properties(${without_clang} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_compile_options(sprat_frontend PRIVATE $<$<OR:$<CONFIG:Release>,$<NOT:$<BOOL:${PROJECT_IS_TOP_LEVEL}>>>:-O1>)

# SPRAT_ANTLR, which generates the parser, and the C++ runtime that the parser needs.

find_program(SPRAT_ANTLR antlr4)
sprat_need(antlr4 "ANTLR 4.7 or newer, as the command antlr4" SPRAT_ANTLR)
find_path(SPRAT_ANTLR_INCLUDE antlr4-runtime.h PATH_SUFFIXES antlr4-runtime)
find_library(SPRAT_ANTLR_RUNTIME antlr4-runtime)
sprat_need(libantlr4-runtime-dev "ANTLR's C++ runtime" SPRAT_ANTLR_INCLUDE AND SPRAT_ANTLR_RUNTIME)
if(NOT SPRAT_ANTLR)
    return()
endif()

execute_process(COMMAND ${SPRAT_ANTLR} OUTPUT_VARIABLE banner ERROR_VARIABLE banner)
if(NOT banner MATCHES "ANTLR[^\n]*Version ([0-9]+\\.[0-9]+)")
    string(REGEX MATCH "[^\n;]*" banner "${banner}")
    string(APPEND lacking "\n  - Java, to run ANTLR (${SPRAT_ANTLR} said: ${banner})")
    list(APPEND debian_packages default-jre-headless)
    return()
endif()
set(generator ${CMAKE_MATCH_1})
sprat_need(antlr4 "ANTLR 4.7 or newer (${SPRAT_ANTLR} is ${generator})" generator VERSION_GREATER_EQUAL 4.7)

# The form of the generated tables changed in 4.10.
file(REAL_PATH "${SPRAT_ANTLR_RUNTIME}" library)
if(library MATCHES "\\.so\\.([0-9]+\\.[0-9]+)")
    set(runtime ${CMAKE_MATCH_1})
    sprat_need("antlr4;libantlr4-runtime-dev"
        "an ANTLR runtime that suits the generator (${SPRAT_ANTLR} is ${generator}, but ${library} is ${runtime})"
        generator VERSION_EQUAL runtime OR (generator VERSION_LESS 4.10 AND runtime VERSION_LESS 4.10))
endif()

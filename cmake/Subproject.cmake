# Inside another project, SPRAT is a tool and a runtime, not more of that project's code. It is built optimised, and
# without the options that were meant for that code. Everything here is local to SPRAT's folder.

set_directory_properties(PROPERTIES
    COMPILE_DEFINITIONS "" COMPILE_OPTIONS "" INCLUDE_DIRECTORIES "" LINK_LIBRARIES "" LINK_OPTIONS "")

# Flags that say where the compiler's own files are stay.
string(REGEX REPLACE "(^| )(-[Ofgm]|-W[^l]|-pedantic|--coverage|-std=|-D_GLIBCXX_DEBUG)[^ ]*" ""
    CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")

foreach(configuration ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} configuration)
    set(CMAKE_CXX_FLAGS_${configuration} "")
    set(CMAKE_${configuration}_POSTFIX "")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${configuration} OFF)
endforeach()
string(APPEND CMAKE_CXX_FLAGS " -O2")

foreach(setting AUTOMOC AUTORCC AUTOUIC COMPILE_WARNING_AS_ERROR INTERPROCEDURAL_OPTIMIZATION UNITY_BUILD
        VISIBILITY_INLINES_HIDDEN)
    set(CMAKE_${setting} OFF)
endforeach()
foreach(checker CLANG_TIDY CPPCHECK CPPLINT INCLUDE_WHAT_YOU_USE)
    set(CMAKE_CXX_${checker} "")
endforeach()
unset(CMAKE_CXX_VISIBILITY_PRESET)

# The target sprat_llvm: LLVM and Clang as libraries. SPRAT_CLANG is the matching clang executable.
include_guard(GLOBAL)

set(SPRAT_LLVM_MAJOR 19)
find_package(LLVM ${SPRAT_LLVM_MAJOR}.1 QUIET CONFIG
    PATHS /usr/lib/llvm-${SPRAT_LLVM_MAJOR} /usr/lib64/llvm${SPRAT_LLVM_MAJOR} /usr/lib/llvm${SPRAT_LLVM_MAJOR})

set(others "")
if(LLVM_FOUND)
    # Clang is looked for under LLVM's prefix alone, since a bare search can find another version.
    find_program(SPRAT_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
    find_path(SPRAT_CLANG_INCLUDE_DIR clang/Basic/Version.h PATHS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
    find_library(SPRAT_CLANG_LIBRARY clang-cpp PATHS ${LLVM_LIBRARY_DIRS} NO_DEFAULT_PATH)
elseif(LLVM_CONSIDERED_VERSIONS)
    list(REMOVE_DUPLICATES LLVM_CONSIDERED_VERSIONS)
    list(JOIN LLVM_CONSIDERED_VERSIONS ", " others)
    set(others " (found only ${others}, and -DLLVM_DIR can name another)")
endif()
sprat_need(llvm-${SPRAT_LLVM_MAJOR}-dev "LLVM ${SPRAT_LLVM_MAJOR}${others}" LLVM_FOUND)
sprat_need(clang-${SPRAT_LLVM_MAJOR} "Clang ${SPRAT_LLVM_MAJOR}" SPRAT_CLANG)
sprat_need(libclang-${SPRAT_LLVM_MAJOR}-dev "Clang ${SPRAT_LLVM_MAJOR}'s headers" SPRAT_CLANG_INCLUDE_DIR)
sprat_need(libclang-cpp${SPRAT_LLVM_MAJOR}-dev "Clang ${SPRAT_LLVM_MAJOR}'s library, libclang-cpp" SPRAT_CLANG_LIBRARY)

add_library(sprat_llvm INTERFACE)
target_include_directories(sprat_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(sprat_llvm INTERFACE ${SPRAT_CLANG_LIBRARY} LLVM)

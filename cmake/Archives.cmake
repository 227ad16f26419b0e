# What `cpack` makes: a .deb, and a tarball that works wherever it is unpacked.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME sprat)
set(CPACK_PACKAGE_FILE_NAME sprat-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_CONTACT "The SPRAT authors")
set(CPACK_PACKAGE_DESCRIPTION
    "spratc compiles each kernel for the CPU and, with the CUDA toolkit, for NVIDIA\n"
    "GPUs. The runtime moves the work between them when that saves energy or time.")
list(JOIN CPACK_PACKAGE_DESCRIPTION "" CPACK_PACKAGE_DESCRIPTION)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps finds the shared libraries, but for LLVM's. The rest are what spratc runs, and links programs with.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libllvm${SPRAT_LLVM_MAJOR}, clang-${SPRAT_LLVM_MAJOR}, lld-${SPRAT_LLVM_MAJOR}, libc6-dev")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    string(REGEX MATCH "^[0-9]+" gcc ${CMAKE_CXX_COMPILER_VERSION})
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libstdc++-${gcc}-dev")
endif()
# For -fsanitize and --coverage, and for -fopenmp.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libclang-rt-${SPRAT_LLVM_MAJOR}-dev, libomp-${SPRAT_LLVM_MAJOR}-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.25), nvidia-cuda-toolkit (>= 11.8)")

include(CPack)

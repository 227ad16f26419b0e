# Options for the tests' runners, where this machine can take them.
find_program(SPRAT_MPIRUN mpirun)
find_program(SPRAT_MPICC mpicc)
if(SPRAT_MPIRUN AND SPRAT_MPICC)
    set(SPRAT_ON_RANKS --ranks)
endif()
if(EXISTS /etc/OpenCL/vendors/pocl.icd)
    set(SPRAT_ON_POCL --opencl=portable)
endif()

include(GoogleTest)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

# Everything that SPRAT needs to build and run, without root. See docs/installing.md.
name: sprat
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake >=3.25
  - ninja
  - make
  - python >=3.9
  - numpy
  - gxx_linux-64 =13
  - llvmdev =19.1
  - clangdev =19.1
  - lld =19.1
  - compiler-rt =19.1
  - antlr =4.13
  - antlr-cpp-runtime =4.13.1
  - fmt
  - tomlplusplus
  - nlohmann_json
  - opencl-headers
  - eigen =3.4
  # antlr-cpp-runtime 4.13.1 installs GoogleTest 1.11's headers and CMake files over those of any other version.
  - gtest =1.11
  - gmock =1.11
  - zlib

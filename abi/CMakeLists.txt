add_library(sprat_abi INTERFACE)
target_include_directories(sprat_abi INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
sprat_ship_headers(sprat sprat/abi.h sprat/mpi.c sprat/network.h sprat/stream.h sprat/sprat.h sprat/sprat.hpp sprat/variant.h)

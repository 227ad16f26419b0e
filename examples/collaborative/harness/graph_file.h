#pragma once

#include "../data.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Reads a Matrix Market or DIMACS graph, told apart by the first line. Only a `weighted` one gets weights, or is
/// refused for them. A fault ends the program, with the file and the line.
Graph read_graph(const char *path, bool weighted);

#ifdef __cplusplus
}
#endif

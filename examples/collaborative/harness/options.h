#pragma once

#include <stdbool.h>

/// What an example takes, beside --size, --repeat and --no-check.
enum { TAKES_PICTURE = 1, TAKES_GRAPH = 2, TAKES_THRESHOLDS = 4 };

typedef struct {
    long size; ///< of the made input; 0 if there is a file
    long repeat;
    bool check;
    const char *input, *output; ///< paths, or null
    long source;                ///< a vertex, from 1
    int low, high;
} Options;

typedef struct {
    const char *name;
    void (*run)(const Options *);
    const char *summary; ///< with N for the size
    long usual_size, least_size, most_size;
    int dimensions;    ///< the input has size to this power of elements,
    int element_bytes; ///< and a run needs about this much memory for each
    unsigned takes;
} Example;

/// Reads the options that follow the example's name, which is argv[0]. A bad one ends the program.
Options parse_options(const Example *example, int argc, char **argv);

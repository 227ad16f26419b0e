/* The examples' inputs and results. It is C, C++ and SPRAT. */
#pragma once

enum { CONTROLS = 8, SHADES = 256, UNREACHED = -1 };

/// A point votes for a plane that is nearer than this.
#define NEAR_PLANE 0.02f

typedef struct {
    float x, y, z;
} Point;

/// The points whose product with the unit vector `normal` is `offset`.
typedef struct {
    Point normal;
    float offset;
} Plane;

/// Three positions in a list of points.
typedef struct {
    int a, b, c;
} Triple;

/// A random walk along a line.
typedef struct {
    unsigned seed; ///< not 0
    int steps;
} Task;

/// Shades of grey, row by row.
typedef struct {
    long rows, columns;
    unsigned char *pixels;
} Picture;

/// The edges that leave vertex v are those from first[v] up to first[v + 1].
typedef struct {
    long vertices, edges;
    int *first, *targets;
    double *weights; ///< none is negative; null where they are not wanted
} Graph;

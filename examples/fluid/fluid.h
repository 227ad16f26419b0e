#pragma once

#include <stdbool.h>

enum { UNTIL_STEADY = -1 };

typedef struct {
    long size; ///< cells along each side of the unit square
    double reynolds;
    long steps;       ///< or UNTIL_STEADY
    double tolerance; ///< the net flow out of a cell that ends a pressure iteration, as a share of the lid's speed
    long max_sweeps;  ///< in one step's pressure iteration
} Settings;

/// Row j and column i hold the cell whose lower left corner is (i, j) / size.
typedef struct {
    long size;
    float *u; ///< rightward velocity on each cell's right face
    float *v; ///< upward velocity on each cell's top face
    long steps, sweeps;
    double time;
    float drift; ///< the largest change of u between the last two checks, over that before the first
    bool steady;
} Flow;

/// Runs the cavity from rest; `flow` starts with its size and zeroed velocities. It calls `progress` after each step,
/// when all but the velocities is up to date. Returns false if the velocities stopped being finite.
bool simulate(const Settings *settings, Flow *flow, void (*progress)(const Settings *, const Flow *));

/// Under mpirun, all ranks get the results, and one is to show and save them.
bool is_first_rank(void);

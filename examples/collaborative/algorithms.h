/* What the .sprat files compute. Each function takes arrays in host memory, does its work `repeat` times on the same
   input, and returns once the result is in host memory. */
#pragma once

#include "data.h"

/// `surface` gets `side` x `side` points, at even steps from one corner of the patch to the other.
void bezier(Point control[CONTROLS][CONTROLS], long side, Point *surface, long repeat);

/// `edges` has the picture's shape, and gets 255 on an edge and 0 elsewhere. The thresholds are sizes of the gradient.
void canny(Picture picture, int low, int high, unsigned char *edges, long repeat);

void histogram(Picture picture, unsigned counts[SHADES], long repeat);

/// `matrix` starts with `rows` x `columns` elements, and has room for the rows to become `pitch` long.
void pad(float *matrix, long rows, long columns, long pitch, long repeat);

/// Puts the positive values in `kept`, in their order, and returns how many there are.
long compact(int *values, long count, int *kept, long repeat);

void transpose(float *matrix, long rows, long columns, long repeat);

/// Tries a plane through each triple of points. `votes` gets the number of points near each, and the first plane with
/// the most is returned.
Plane ransac(Point *points, long point_count, Triple *triples, long trials, int *votes, long repeat);

/// `reach` gets the farthest that each task's random walk strays from its start.
void tasks(Task *queue, long count, int *reach, long repeat);

/// `distances` gets the fewest edges from `source` to each vertex, or UNREACHED.
void bfs(Graph graph, int source, int *distances, long repeat);

/// `distances` gets the least sum of weights from `source` to each vertex, or infinity.
void sssp(Graph graph, int source, double *distances, long repeat);

/* Plain C that shares no code with the kernels, and where there is a choice takes another method. Each function
   returns the result that its namesake in algorithms.h must give. */
#pragma once

#include "../data.h"

Point *sequential_bezier(Point control[CONTROLS][CONTROLS], long side);
unsigned char *sequential_canny(Picture picture, int low, int high);
unsigned *sequential_histogram(Picture picture);
float *sequential_pad(const float *matrix, long rows, long columns, long pitch);
int *sequential_compact(const int *values, long count); ///< followed by zeros, up to `count`
float *sequential_transpose(const float *matrix, long rows, long columns);
int *sequential_ransac(const Point *points, long point_count, const Triple *triples, long trials, Plane *best);
int *sequential_tasks(const Task *queue, long count);
int *sequential_bfs(Graph graph, int source);
double *sequential_sssp(Graph graph, int source);

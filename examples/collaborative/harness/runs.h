/* For each example: gets its input, times its algorithm, checks the result and prints it. Failures end the program. */
#pragma once

#include "options.h"

void run_bezier(const Options *options);
void run_canny(const Options *options);
void run_histogram(const Options *options);
void run_pad(const Options *options);
void run_compact(const Options *options);
void run_transpose(const Options *options);
void run_ransac(const Options *options);
void run_tasks(const Options *options);
void run_bfs(const Options *options);
void run_sssp(const Options *options);

#include "runs.h"

#include "../../common/checksum.h"
#include "../../common/command_line.h"
#include "../algorithms.h"
#include "clock.h"
#include "graph_file.h"
#include "inputs.h"
#include "memory.h"
#include "output.h"
#include "png.h"
#include "sequential.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static _Noreturn void wrong_at(long element) {
    errx(EXIT_FAILURE, "element %ld of the result differs from the sequential version's", element);
}

static void expect_same(const void *result, const void *expected, long count, size_t size) {
    for (long i = 0; i < count; i++)
        if (memcmp((const char *)result + i * size, (const char *)expected + i * size, size) != 0) wrong_at(i);
}

/// The lines that every example ends with.
static void conclude(const Options *options, const void *result, size_t bytes, double seconds) {
    printf("check %s\nchecksum %016" PRIx64 "\nseconds %.6f\n", options->check ? "passed" : "skipped",
           checksum(CHECKSUM_START, result, bytes), seconds);
}

void run_bezier(const Options *options) {
    const long side = options->size, count = side * side;
    Point control[CONTROLS][CONTROLS], *surface = allocate(count, sizeof *surface);
    made_control_points(control);
    start_clock();
    bezier(control, side, surface, options->repeat);
    const double seconds = stop_clock();
    if (options->check) {
        const Point *expected = sequential_bezier(control, side);
        for (long i = 0; i < count; i++) {
            const Point p = surface[i], q = expected[i];
            if (!(fabsf(p.x - q.x) + fabsf(p.y - q.y) + fabsf(p.z - q.z) < 1e-5F)) wrong_at(i);
        }
    }
    printf("points %ld\n", count);
    conclude(options, surface, count * sizeof *surface, seconds);
}

static Picture picture_for(const Options *options) {
    return options->input != NULL ? read_png(options->input) : made_picture(options->size);
}

void run_canny(const Options *options) {
    const Picture picture = picture_for(options);
    const long area = picture.rows * picture.columns;
    unsigned char *edges = allocate(area, 1);
    start_clock();
    canny(picture, options->low, options->high, edges, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(edges, sequential_canny(picture, options->low, options->high), area, 1);
    if (options->output != NULL) write_png(options->output, (Picture){picture.rows, picture.columns, edges});
    long lit = 0;
    for (long i = 0; i < area; i++) lit += edges[i] != 0;
    printf("pixels %ld\non-edges %ld\n", area, lit);
    conclude(options, edges, area, seconds);
}

void run_histogram(const Options *options) {
    const Picture picture = picture_for(options);
    unsigned counts[SHADES];
    start_clock();
    histogram(picture, counts, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(counts, sequential_histogram(picture), SHADES, sizeof *counts);
    if (options->output != NULL) {
        FILE *file = open_output(options->output);
        for (int shade = 0; shade < SHADES; shade++) fprintf(file, "%d %u\n", shade, counts[shade]);
        commit_output(file, options->output);
    }
    printf("pixels %ld\n", picture.rows * picture.columns);
    conclude(options, counts, sizeof counts, seconds);
}

void run_pad(const Options *options) {
    enum { ALIGNMENT = 32 };
    const long n = options->size, pitch = (n / ALIGNMENT + 1) * ALIGNMENT;
    float *matrix = made_matrix(n * n, n * pitch);
    const float *expected = options->check ? sequential_pad(matrix, n, n, pitch) : NULL;
    start_clock();
    pad(matrix, n, n, pitch, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(matrix, expected, n * pitch, sizeof *matrix);
    printf("shape %ld x %ld\n", n, pitch);
    conclude(options, matrix, n * pitch * sizeof *matrix, seconds);
}

void run_compact(const Options *options) {
    const long count = options->size;
    int *values = made_values(count), *kept = allocate(count, sizeof *kept);
    start_clock();
    const long found = compact(values, count, kept, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(kept, sequential_compact(values, count), count, sizeof *kept);
    printf("values %ld\nkept %ld\n", count, found);
    conclude(options, kept, found * sizeof *kept, seconds);
}

void run_transpose(const Options *options) {
    const long rows = options->size, columns = rows / 2 + 1, count = rows * columns;
    float *matrix = made_matrix(count, count);
    const float *expected = options->check ? sequential_transpose(matrix, rows, columns) : NULL;
    start_clock();
    transpose(matrix, rows, columns, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(matrix, expected, count, sizeof *matrix);
    printf("shape %ld x %ld\n", columns, rows);
    conclude(options, matrix, count * sizeof *matrix, seconds);
}

void run_ransac(const Options *options) {
    enum { POINTS = 4096 };
    const long trials = options->size;
    Point *cloud = made_cloud(POINTS);
    Triple *triples = made_triples(trials, POINTS);
    int *votes = allocate(trials, sizeof *votes);
    start_clock();
    const Plane best = ransac(cloud, POINTS, triples, trials, votes, options->repeat);
    const double seconds = stop_clock();
    if (options->check) {
        Plane expected;
        expect_same(votes, sequential_ransac(cloud, POINTS, triples, trials, &expected), trials, sizeof *votes);
        expect_same(&best, &expected, 1, sizeof best);
    }
    printf("trials %ld\nplane %.4f %.4f %.4f %.4f\n", trials, best.normal.x, best.normal.y, best.normal.z, best.offset);
    conclude(options, votes, trials * sizeof *votes, seconds);
}

void run_tasks(const Options *options) {
    const long count = options->size;
    Task *queue = made_tasks(count);
    int *reach = allocate(count, sizeof *reach);
    start_clock();
    tasks(queue, count, reach, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(reach, sequential_tasks(queue, count), count, sizeof *reach);
    printf("tasks %ld\n", count);
    conclude(options, reach, count * sizeof *reach, seconds);
}

static Graph graph_for(const Options *options, bool weighted) {
    const Graph graph =
        options->input != NULL ? read_graph(options->input, weighted) : made_graph(options->size, weighted);
    if (options->source > graph.vertices)
        errx(EXIT_USAGE, "--source is %ld, but the vertices are 1 to %ld", options->source, graph.vertices);
    return graph;
}

static void show_distances(const Options *options, Graph graph, const double *distances) {
    if (options->output != NULL) {
        FILE *file = open_output(options->output);
        for (long v = 0; v < graph.vertices; v++) fprintf(file, "%ld %.17g\n", v + 1, distances[v]);
        commit_output(file, options->output);
    }
    long reached = 0;
    double farthest = 0;
    for (long v = 0; v < graph.vertices; v++)
        if (isfinite(distances[v])) reached++, farthest = fmax(farthest, distances[v]);
    printf("vertices %ld\nedges %ld\nreached %ld\nfarthest %.15g\n", graph.vertices, graph.edges, reached, farthest);
}

void run_bfs(const Options *options) {
    const Graph graph = graph_for(options, false);
    const int source = (int)options->source - 1;
    int *levels = allocate(graph.vertices, sizeof *levels);
    start_clock();
    bfs(graph, source, levels, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(levels, sequential_bfs(graph, source), graph.vertices, sizeof *levels);
    double *distances = allocate(graph.vertices, sizeof *distances);
    for (long v = 0; v < graph.vertices; v++) distances[v] = levels[v] == UNREACHED ? INFINITY : (double)levels[v];
    show_distances(options, graph, distances);
    conclude(options, levels, graph.vertices * sizeof *levels, seconds);
}

void run_sssp(const Options *options) {
    const Graph graph = graph_for(options, true);
    const int source = (int)options->source - 1;
    double *distances = allocate(graph.vertices, sizeof *distances);
    start_clock();
    sssp(graph, source, distances, options->repeat);
    const double seconds = stop_clock();
    if (options->check) expect_same(distances, sequential_sssp(graph, source), graph.vertices, sizeof *distances);
    show_distances(options, graph, distances);
    conclude(options, distances, graph.vertices * sizeof *distances, seconds);
}

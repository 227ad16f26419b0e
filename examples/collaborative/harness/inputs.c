#include "inputs.h"

#include "memory.h"

#include <stdint.h>

/// The n-th output of the generator SplitMix64.
static uint64_t random_bits(uint64_t n) {
    n = (n + 1) * UINT64_C(0x9e3779b97f4a7c15);
    n = (n ^ n >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    n = (n ^ n >> 27) * UINT64_C(0x94d049bb133111eb);
    return n ^ n >> 31;
}

/// `limit` is at most 2^32.
static long random_below(long limit, uint64_t n) { return (long)((random_bits(n) >> 32) * (uint64_t)limit >> 32); }

/// From -1 to 1.
static float random_real(uint64_t n) { return (float)random_below(1 << 24, n) / (1 << 23) - 1; }

void made_control_points(Point control[CONTROLS][CONTROLS]) {
    for (int i = 0; i < CONTROLS; i++)
        for (int j = 0; j < CONTROLS; j++)
            control[i][j] =
                (Point){(float)j / (CONTROLS - 1), (float)i / (CONTROLS - 1), random_real(i * CONTROLS + j)};
}

Picture made_picture(long side) {
    enum { TILE = 64, GROUND = 60, NOISE = 16 };
    const Picture picture = {side, side, allocate(side * side, 1)};
    for (long row = 0; row < side; row++) {
        for (long left = 0; left < side; left += TILE) {
            const long tile = row / TILE * side + left, y = row % TILE - TILE / 2;
            const long radius = 8 + random_below(22, 2 * tile), contrast = 20 + random_below(70, 2 * tile + 1);
            for (long column = left, x = -TILE / 2; column < side && x < TILE / 2; column++, x++) {
                const long disc = x * x + y * y < radius * radius ? contrast + contrast * x / (TILE / 2) : 0;
                const long i = row * side + column;
                picture.pixels[i] = (unsigned char)(GROUND + disc + random_below(NOISE, i));
            }
        }
    }
    return picture;
}

float *made_matrix(long count, long room) {
    float *matrix = allocate(room, sizeof *matrix);
    for (long i = 0; i < count; i++) matrix[i] = 2 + random_real(i);
    return matrix;
}

int *made_values(long count) {
    int *values = allocate(count, sizeof *values);
    for (long i = 0; i < count; i++) values[i] = (int)random_below(2001, i) - 1000;
    return values;
}

Point *made_cloud(long count) {
    Point *points = allocate(count, sizeof *points);
    for (long i = 0; i < count; i++) {
        const float x = random_real(3 * i), y = random_real(3 * i + 1), z = random_real(3 * i + 2);
        points[i] = (Point){x, y, i % 3 == 0 ? (0.9F - 2 * x + y) / 2 + z * NEAR_PLANE : z};
    }
    return points;
}

Triple *made_triples(long count, long points) {
    Triple *triples = allocate(count, sizeof *triples);
    for (long i = 0; i < count; i++) {
        const long n = 3 * (points + i); // after the cloud's own numbers
        triples[i] =
            (Triple){(int)random_below(points, n), (int)random_below(points, n + 1), (int)random_below(points, n + 2)};
    }
    return triples;
}

Task *made_tasks(long count) {
    enum { BURST = 64, LIGHT = 16, HEAVY = 4096 };
    Task *queue = allocate(count, sizeof *queue);
    for (long i = 0; i < count; i++) {
        const long usual = random_below(count, ~(i / BURST)) < i / 2 ? HEAVY : LIGHT;
        queue[i] = (Task){(unsigned)random_bits(2 * i) | 1, (int)(usual + random_below(usual, 2 * i + 1))};
    }
    return queue;
}

Graph made_graph(long vertices, bool weighted) {
    enum { LONGEST_ROAD = 1000, SHORT_CUTS = 7, HEAVIEST = 100 };
    const long road = vertices / 4 < LONGEST_ROAD ? vertices / 4 : LONGEST_ROAD, city = vertices - 2 * road;
    Graph graph = {.vertices = vertices, .edges = vertices - 1 + city * SHORT_CUTS};
    graph.first = allocate(vertices + 1, sizeof *graph.first);
    graph.targets = allocate(graph.edges, sizeof *graph.targets);
    for (int v = 0, edge = 0; v < vertices; graph.first[++v] = edge) {
        if (v + 1 < vertices) graph.targets[edge++] = v + 1;
        if (v < road || v >= road + city) continue;
        for (int k = 0; k < SHORT_CUTS; k++, edge++) graph.targets[edge] = (int)(road + random_below(city, edge));
    }
    if (!weighted) return graph;
    graph.weights = allocate(graph.edges, sizeof *graph.weights);
    for (long edge = 0; edge < graph.edges; edge++) graph.weights[edge] = (double)(1 + random_below(HEAVIEST, ~edge));
    return graph;
}

#include "sequential.h"

#include "memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/// De Casteljau's construction.
static Point on_curve(const Point control[CONTROLS], double t) {
    double p[CONTROLS][3];
    for (int i = 0; i < CONTROLS; i++) p[i][0] = control[i].x, p[i][1] = control[i].y, p[i][2] = control[i].z;
    for (int left = CONTROLS - 1; left > 0; left--)
        for (int i = 0; i < left; i++)
            for (int axis = 0; axis < 3; axis++) p[i][axis] += t * (p[i + 1][axis] - p[i][axis]);
    return (Point){(float)p[0][0], (float)p[0][1], (float)p[0][2]};
}

Point *sequential_bezier(Point control[CONTROLS][CONTROLS], long side) {
    Point *surface = allocate(side * side, sizeof *surface);
    const double step = 1 / (double)(side - 1);
    for (long column = 0; column < side; column++) {
        Point curve[CONTROLS];
        for (int i = 0; i < CONTROLS; i++) curve[i] = on_curve(control[i], (double)column * step);
        for (long row = 0; row < side; row++) surface[row * side + column] = on_curve(curve, (double)row * step);
    }
    return surface;
}

static long clamp(long i, long extent) { return i < 0 ? 0 : i < extent ? i : extent - 1; }

/// The filter whose weights are the products of `down` and `along`, which each have 2 x `radius` + 1.
static int filter(Picture picture, long at, int radius, const int *down, const int *along) {
    const long top = at / picture.columns - radius, left = at % picture.columns - radius;
    int sum = 0;
    for (int i = 0; i <= 2 * radius; i++) {
        const unsigned char *row = picture.pixels + clamp(top + i, picture.rows) * picture.columns;
        for (int j = 0; j <= 2 * radius; j++) sum += down[i] * along[j] * row[clamp(left + j, picture.columns)];
    }
    return sum;
}

/// The size of the gradient on its ridges, and 0 elsewhere.
static int *find_ridges(Picture picture) {
    static const int bell[] = {1, 4, 6, 4, 1}, mean[] = {1, 2, 1}, difference[] = {-1, 0, 1};
    const long width = picture.columns, area = picture.rows * width;
    const Picture smooth = {picture.rows, width, allocate(area, 1)};
    int *slope = allocate(area, sizeof *slope), *ridge = allocate(area, sizeof *ridge);
    for (long i = 0; i < area; i++) smooth.pixels[i] = (unsigned char)lround(filter(picture, i, 2, bell, bell) / 256.0);
    for (long i = 0; i < area; i++)
        slope[i] = abs(filter(smooth, i, 1, mean, difference)) + abs(filter(smooth, i, 1, difference, mean));
    for (long i = width; i < area - width; i++) {
        if (i % width == 0 || i % width == width - 1 || slope[i] == 0) continue;
        const double x = filter(smooth, i, 1, mean, difference), y = filter(smooth, i, 1, difference, mean);
        const double flat = 12.0 / 29;
        const long step = fabs(y / x) <= flat ? 1 : fabs(x / y) <= flat ? width : y / x > 0 ? width + 1 : width - 1;
        if (slope[i] > slope[i - step] && slope[i] >= slope[i + step]) ridge[i] = slope[i];
    }
    return ridge;
}

/// Fills outwards from each strong pixel, depth first.
unsigned char *sequential_canny(Picture picture, int low, int high) {
    const long width = picture.columns, area = picture.rows * width;
    const int *ridge = find_ridges(picture);
    unsigned char *edges = allocate(area, 1);
    int *stack = allocate(area, sizeof *stack);
    for (int start = 0; start < area; start++) {
        if (ridge[start] < high || edges[start]) continue;
        long depth = 0;
        edges[start] = 255, stack[depth++] = start;
        while (depth > 0) {
            const long at = stack[--depth];
            for (int k = 0; k < 9; k++) {
                const long next = at + (k / 3 - 1) * width + k % 3 - 1;
                if (ridge[next] >= low && !edges[next]) edges[next] = 255, stack[depth++] = (int)next;
            }
        }
    }
    return edges;
}

unsigned *sequential_histogram(Picture picture) {
    unsigned *counts = allocate(SHADES, sizeof *counts);
    for (long i = 0; i < picture.rows * picture.columns; i++) counts[picture.pixels[i]]++;
    return counts;
}

float *sequential_pad(const float *matrix, long rows, long columns, long pitch) {
    float *padded = allocate(rows * pitch, sizeof *padded);
    for (long row = 0; row < rows; row++)
        memcpy(padded + row * pitch, matrix + row * columns, columns * sizeof *matrix);
    return padded;
}

int *sequential_compact(const int *values, long count) {
    int *kept = allocate(count, sizeof *kept);
    for (long i = 0, found = 0; i < count; i++)
        if (values[i] > 0) kept[found++] = values[i];
    return kept;
}

float *sequential_transpose(const float *matrix, long rows, long columns) {
    float *flipped = allocate(rows * columns, sizeof *flipped);
    for (long row = 0; row < rows; row++)
        for (long column = 0; column < columns; column++) flipped[column * rows + row] = matrix[row * columns + column];
    return flipped;
}

/// A vote can turn on the last bit, so this rounds as the kernel does.
static Plane plane_through(Point a, Point b, Point c) {
    const float u[] = {b.x - a.x, b.y - a.y, b.z - a.z}, v[] = {c.x - a.x, c.y - a.y, c.z - a.z};
    float n[3], square = 0;
    for (int i = 0; i < 3; i++) {
        n[i] = u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3];
        square += n[i] * n[i];
    }
    for (int i = 0; i < 3; i++) n[i] /= sqrtf(square);
    return (Plane){{n[0], n[1], n[2]}, n[0] * a.x + n[1] * a.y + n[2] * a.z};
}

int *sequential_ransac(const Point *points, long point_count, const Triple *triples, long trials, Plane *best) {
    int *votes = allocate(trials, sizeof *votes), most = -1;
    for (long i = 0; i < trials; i++) {
        const Plane plane = plane_through(points[triples[i].a], points[triples[i].b], points[triples[i].c]);
        const Point n = plane.normal;
        for (const Point *p = points; p < points + point_count; p++)
            votes[i] += fabsf(n.x * p->x + n.y * p->y + n.z * p->z - plane.offset) < NEAR_PLANE;
        if (votes[i] > most) most = votes[i], *best = plane;
    }
    return votes;
}

int *sequential_tasks(const Task *queue, long count) {
    int *reach = allocate(count, sizeof *reach);
    for (long i = 0; i < count; i++) {
        unsigned bits = queue[i].seed;
        int ahead = 0, highest = 0, lowest = 0;
        for (int steps = 1; steps <= queue[i].steps; steps++) {
            bits ^= bits << 13;
            bits ^= bits >> 17;
            bits ^= bits << 5;
            ahead += (int)(bits >> 31);
            const int position = 2 * ahead - steps;
            highest = position > highest ? position : highest;
            lowest = position < lowest ? position : lowest;
        }
        reach[i] = highest > -lowest ? highest : -lowest;
    }
    return reach;
}

int *sequential_bfs(Graph graph, int source) {
    int *distance = allocate(graph.vertices, sizeof *distance), *queue = allocate(graph.vertices, sizeof *queue);
    for (long v = 0; v < graph.vertices; v++) distance[v] = UNREACHED;
    distance[source] = 0, queue[0] = source;
    for (long head = 0, tail = 1; head < tail; head++) {
        const int from = queue[head];
        for (int edge = graph.first[from]; edge < graph.first[from + 1]; edge++) {
            const int to = graph.targets[edge];
            if (distance[to] == UNREACHED) distance[to] = distance[from] + 1, queue[tail++] = to;
        }
    }
    return distance;
}

typedef struct {
    double distance;
    int vertex;
} Offer;

/// A binary heap, with the nearest offer at position 1.
typedef struct {
    Offer *offers;
    long count;
} Heap;

static void insert(Heap *heap, Offer offer) {
    long i = ++heap->count;
    for (; i > 1 && heap->offers[i / 2].distance > offer.distance; i /= 2) heap->offers[i] = heap->offers[i / 2];
    heap->offers[i] = offer;
}

static Offer take_nearest(Heap *heap) {
    Offer *offers = heap->offers;
    const Offer nearest = offers[1], last = offers[heap->count--];
    long i = 1;
    for (long child; (child = 2 * i) <= heap->count; i = child) {
        if (child < heap->count && offers[child + 1].distance < offers[child].distance) child++;
        if (offers[child].distance >= last.distance) break;
        offers[i] = offers[child];
    }
    offers[i] = last;
    return nearest;
}

/// Dijkstra's method.
double *sequential_sssp(Graph graph, int source) {
    double *distance = allocate(graph.vertices, sizeof *distance);
    Heap heap = {allocate(graph.edges + 2, sizeof(Offer)), 0};
    for (long v = 0; v < graph.vertices; v++) distance[v] = INFINITY;
    distance[source] = 0;
    insert(&heap, (Offer){0, source});
    while (heap.count > 0) {
        const Offer from = take_nearest(&heap);
        if (from.distance > distance[from.vertex]) continue;
        for (int edge = graph.first[from.vertex]; edge < graph.first[from.vertex + 1]; edge++) {
            const Offer to = {from.distance + graph.weights[edge], graph.targets[edge]};
            if (to.distance >= distance[to.vertex]) continue;
            distance[to.vertex] = to.distance;
            insert(&heap, to);
        }
    }
    return distance;
}

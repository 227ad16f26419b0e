#include "../../common/command_line.h"
#include "png.h"
#include "runs.h"

#include <string.h>

enum { MOST_SIDE = 65536, MOST_COUNT = 2000000000, MOST_VERTICES = 250000000 };

static const Example examples[] = {
    {"bezier", run_bezier, "Evaluates a Bezier surface at N x N points", 1000, 2, MOST_SIDE, 2, 24, 0},
    {"canny", run_canny, "Finds the edges in a picture of N x N pixels", 1000, 1, MOST_PICTURE_SIDE, 2, 28,
     TAKES_PICTURE | TAKES_THRESHOLDS},
    {"histogram", run_histogram, "Counts the shades in a picture of N x N pixels", 4000, 1, MOST_SIDE - 1, 2, 1,
     TAKES_PICTURE},
    {"pad", run_pad, "Pads the rows of an N x N matrix in place, to the next multiple of 32", 2000, 1, MOST_SIDE, 2, 12,
     0},
    {"compact", run_compact, "Keeps the positive ones of N numbers", 4000000, 1, MOST_COUNT, 1, 14, 0},
    {"transpose", run_transpose, "Transposes an N x (N / 2 + 1) matrix in place", 2000, 1, MOST_SIDE, 2, 6, 0},
    {"ransac", run_ransac, "Finds the plane in a noisy cloud of points, by N random trials", 10000, 1, MOST_COUNT, 1,
     36, 0},
    {"tasks", run_tasks, "Works through a queue of N random walks, short and long", 50000, 1, MOST_COUNT, 1, 16, 0},
    {"bfs", run_bfs, "Counts the edges from one vertex to each of N", 1000000, 1, MOST_VERTICES, 1, 60, TAKES_GRAPH},
    {"sssp", run_sssp, "Finds the shortest paths from one vertex to each of N", 200000, 1, MOST_VERTICES, 1, 256,
     TAKES_GRAPH},
    {NULL}};

static int print_help(void) {
    puts("Usage: collaborative EXAMPLE [options]\n");
    for (const Example *example = examples; example->name != NULL; example++)
        printf("  %-10s %s\n", example->name, example->summary);
    puts("\n'collaborative EXAMPLE --help' lists the options. Set SPRAT_REPORT=stderr to see where the kernels ran.");
    return finish_output();
}

int main(int argc, char **argv) {
    if (argc < 2) errx(EXIT_USAGE, "name an example; --help lists them");
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) return print_help();
    const Example *example = examples;
    while (example->name != NULL && strcmp(example->name, argv[1]) != 0) example++;
    if (example->name == NULL) errx(EXIT_USAGE, "there is no example '%s'; --help lists them", argv[1]);
    const Options options = parse_options(example, argc - 1, argv + 1);
    example->run(&options);
    return finish_output();
}

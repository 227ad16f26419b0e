#include "options.h"

#include "../../common/command_line.h"
#include "output.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>

enum { LOW = 40, HIGH = 100, STEEPEST = 2040, FILES = TAKES_PICTURE | TAKES_GRAPH };

static void print_help(const Example *example) {
    printf("Usage: collaborative %s [options]%s\n%s.\n\n", example->name, example->takes & FILES ? " [FILE]" : "",
           example->summary);
    if (example->takes & TAKES_PICTURE) puts("  FILE           a PNG picture, in place of the made one");
    if (example->takes & TAKES_GRAPH)
        puts("  FILE           a Matrix Market or DIMACS graph, in place of the made one");
    printf("  --size N       from %ld to %ld (%ld)\n", example->least_size, example->most_size, example->usual_size);
    puts("  --repeat R     do the work R times (1)\n"
         "  --no-check     do not compare the result with the sequential version's");
    if (example->takes & FILES) puts("  --output FILE  write the result");
    if (example->takes & TAKES_GRAPH) puts("  --source V     the vertex to start from, counted from 1 (1)");
    if (example->takes & TAKES_THRESHOLDS)
        printf("  --high H       the gradient that starts an edge (%d)\n"
               "  --low L        the gradient that continues one (%d)\n",
               HIGH, LOW);
}

static void require(const Example *example, unsigned takes, const char *option) {
    if (!(example->takes & takes)) errx(EXIT_USAGE, "%s has no option --%s", example->name, option);
}

static void settle_input(const Example *example, Options *options, char **paths) {
    if (*paths != NULL && example->takes & FILES) options->input = *paths++;
    if (*paths != NULL) errx(EXIT_USAGE, "unexpected argument '%s'; --help lists the options", *paths);
    if (options->input != NULL && options->size > 0) errx(EXIT_USAGE, "give either a file or --size, not both");
    if (options->input == NULL && options->size == 0) options->size = example->usual_size;
    check_memory((size_t)pow((double)options->size, example->dimensions) * example->element_bytes, options->size);
}

Options parse_options(const Example *example, int argc, char **argv) {
    static const struct option known[] = {{"size", required_argument, NULL, 'n'},
                                          {"repeat", required_argument, NULL, 'r'},
                                          {"no-check", no_argument, NULL, 'c'},
                                          {"output", required_argument, NULL, 'o'},
                                          {"source", required_argument, NULL, 's'},
                                          {"low", required_argument, NULL, 'L'},
                                          {"high", required_argument, NULL, 'H'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    Options options = {.repeat = 1, .check = true, .source = 1, .low = LOW, .high = HIGH};
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (letter) {
        case 'n': options.size = whole_option("size", optarg, example->least_size, example->most_size); break;
        case 'r': options.repeat = whole_option("repeat", optarg, 1, 1000000000); break;
        case 'c': options.check = false; break;
        case 'o':
            require(example, FILES, "output");
            options.output = optarg;
            break;
        case 's':
            require(example, TAKES_GRAPH, "source");
            options.source = whole_option("source", optarg, 1, INT_MAX);
            break;
        case 'L':
            require(example, TAKES_THRESHOLDS, "low");
            options.low = (int)whole_option("low", optarg, 1, STEEPEST);
            break;
        case 'H':
            require(example, TAKES_THRESHOLDS, "high");
            options.high = (int)whole_option("high", optarg, 1, STEEPEST);
            break;
        case 'h': print_help(example); exit(finish_output());
        default: errx(EXIT_USAGE, "'%s --help' lists the options", example->name);
        }
    }
    if (options.low > options.high) errx(EXIT_USAGE, "--low (%d) is above --high (%d)", options.low, options.high);
    settle_input(example, &options, argv + optind);
    if (options.output != NULL) check_output(options.output, options.input);
    return options;
}

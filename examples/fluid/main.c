#include "../common/checksum.h"
#include "../common/command_line.h"
#include "fluid.h"
#include "output.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] = "Usage: fluid [options]\n"
                            "Simulates incompressible flow in a square cavity with a sliding lid.\n"
                            "\n"
                            "  --size N            cells along each side (128)\n"
                            "  --reynolds R        the Reynolds number (100)\n"
                            "  --steps S           stop after S time steps (otherwise, at a steady state)\n"
                            "  --tolerance T       end a pressure iteration when no cell leaks more than T (1e-5)\n"
                            "  --max-sweeps K      or after K sweeps (200)\n"
                            "  --centerline F.csv  write u along x = 0.5 and v along y = 0.5\n"
                            "  --image F.png       draw the speed and the streamlines\n"
                            "\n"
                            "Set SPRAT_REPORT=stderr to see where the kernels ran, and the energy used.\n";

typedef struct {
    Settings settings;
    const char *centerline, *image;
} Options;

static Options parse_options(int argc, char **argv) {
    static const struct option known[] = {{"size", required_argument, NULL, 'n'},
                                          {"reynolds", required_argument, NULL, 'r'},
                                          {"steps", required_argument, NULL, 's'},
                                          {"tolerance", required_argument, NULL, 't'},
                                          {"max-sweeps", required_argument, NULL, 'k'},
                                          {"centerline", required_argument, NULL, 'c'},
                                          {"image", required_argument, NULL, 'i'},
                                          {"help", no_argument, NULL, 'h'},
                                          {NULL, 0, NULL, 0}};
    const long most_repeats = 1000000000;
    Options options = {
        .settings = {.size = 128, .reynolds = 100, .steps = UNTIL_STEADY, .tolerance = 1e-5, .max_sweeps = 200}};
    Settings *settings = &options.settings;
    for (int letter; (letter = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (letter) {
        case 'n': settings->size = whole_option("size", optarg, 2, 32768); break;
        case 'r': settings->reynolds = real_option("reynolds", optarg, 1e-6, 1e9); break;
        case 's': settings->steps = whole_option("steps", optarg, 0, most_repeats); break;
        case 't': settings->tolerance = real_option("tolerance", optarg, 0, 1e9); break;
        case 'k': settings->max_sweeps = whole_option("max-sweeps", optarg, 1, most_repeats); break;
        case 'c': options.centerline = optarg; break;
        case 'i': options.image = optarg; break;
        case 'h': fputs(usage, stdout); exit(finish_output());
        default: errx(EXIT_USAGE, "--help lists the options");
        }
    }
    if (optind < argc) errx(EXIT_USAGE, "unexpected argument '%s'; --help lists the options", argv[optind]);
    return options;
}

static void check_outputs(const Options *options) {
    if (options->centerline != NULL) check_writable(options->centerline);
    if (options->image != NULL) check_writable(options->image);
    if (options->centerline != NULL && options->image != NULL && strcmp(options->centerline, options->image) == 0)
        errx(EXIT_USAGE, "--centerline and --image both name '%s'", options->image);
}

static Flow flow_at_rest(long size) {
    check_memory(8 * sizeof(float) * size * size, size); // seven grids, and a spare for the pressure
    const Flow flow = {.size = size, .u = calloc(size * size, sizeof(float)), .v = calloc(size * size, sizeof(float))};
    if (flow.u == NULL || flow.v == NULL) errx(EXIT_FAILURE, "not enough memory for size %ld", size);
    return flow;
}

static void show_nothing(const Settings *settings, const Flow *flow) { (void)settings, (void)flow; }

static void show_progress(const Settings *settings, const Flow *flow) {
    static long shown_tenth;
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    const long tenth = now.tv_sec * 10 + now.tv_nsec / 100000000;
    if (tenth == shown_tenth) return;
    shown_tenth = tenth;
    fprintf(stderr, "\rstep %ld", flow->steps);
    if (settings->steps != UNTIL_STEADY) fprintf(stderr, " of %ld", settings->steps);
    fprintf(stderr, ", time %.4g", flow->time);
    if (flow->drift > 0) fprintf(stderr, ", still changing by %.2g%%", 100 * flow->drift);
    fputs("\033[K", stderr);
}

static void print_summary(const Settings *settings, const Flow *flow) {
    const size_t bytes = flow->size * flow->size * sizeof(float);
    printf("size %ld\nreynolds %g\n", settings->size, settings->reynolds);
    printf("steps %ld\nsweeps %ld\ntime %g\nsteady %s\n", flow->steps, flow->sweeps, flow->time,
           flow->steady ? "yes" : "no");
    printf("checksum %016" PRIx64 "\n", checksum(checksum(CHECKSUM_START, flow->u, bytes), flow->v, bytes));
}

int main(int argc, char **argv) {
    const Options options = parse_options(argc, argv);
    if (is_first_rank()) check_outputs(&options);

    Flow flow = flow_at_rest(options.settings.size);
    const bool on_terminal = is_first_rank() && isatty(STDERR_FILENO);
    const bool finite = simulate(&options.settings, &flow, on_terminal ? show_progress : show_nothing);
    if (on_terminal) fputs("\r\033[K", stderr);
    if (!finite)
        errx(EXIT_FAILURE,
             "the velocities were no longer finite by step %ld; try a lower --reynolds, or a higher --max-sweeps",
             flow.steps);
    if (options.settings.steps == UNTIL_STEADY && !flow.steady)
        warnx("no steady state by time %g, so these results are from the last step; fast flows may have none",
              flow.time);

    print_summary(&options.settings, &flow);
    if (options.centerline != NULL && is_first_rank()) save(options.centerline, write_centerlines, &flow);
    if (options.image != NULL && is_first_rank()) save(options.image, write_picture, &flow);
    free(flow.u);
    free(flow.v);
    return finish_output();
}

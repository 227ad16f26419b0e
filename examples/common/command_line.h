/* What the samples' command lines have in common. It is both C and C++. */
#pragma once

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static inline long whole_option(const char *name, const char *text, long least, long most) {
    char *end;
    const long value = strtol(text, &end, 10);
    if (end == text || *end != '\0' || value < least || value > most)
        errx(EXIT_USAGE, "--%s needs a whole number from %ld to %ld, not '%s'", name, least, most, text);
    return value;
}

static inline double real_option(const char *name, const char *text, double least, double most) {
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end != '\0' || !(value >= least && value <= most))
        errx(EXIT_USAGE, "--%s needs a number from %g to %g, not '%s'%s", name, least, most, text,
             *end == ',' ? "; write it without a comma" : "");
    return value;
}

static inline double machine_memory(void) { return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE); }

static inline bool fits_in_memory(size_t bytes) { return machine_memory() <= 0 || (double)bytes <= machine_memory(); }

/// Linux promises memory that it lacks and later kills the program, so a size that cannot fit is refused at once.
static inline void check_memory(size_t bytes, long size) {
    if (!fits_in_memory(bytes))
        errx(EXIT_FAILURE, "size %ld needs %.1f GB of memory, and this machine has %.1f GB", size, (double)bytes / 1e9,
             machine_memory() / 1e9);
}

/// The exit status of a run whose results went to standard output.
static inline int finish_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout) != 0) err(EXIT_FAILURE, "cannot write to standard output");
    return EXIT_SUCCESS;
}

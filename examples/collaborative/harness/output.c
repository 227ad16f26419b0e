#include "output.h"

#include "../../common/command_line.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/stat.h>

static char target[PATH_MAX], draft[PATH_MAX + sizeof "/.draft-XXXXXX"];

static _Noreturn void cannot_write(const char *path) { err(EXIT_FAILURE, "cannot write '%s'", path); }

static void discard_draft(void) {
    if (draft[0] != '\0') unlink(draft);
    draft[0] = '\0';
}

static void discard_and_stop(int number) {
    discard_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static void discard_at_any_end(void) {
    const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        if (signal(endings[i], discard_and_stop) == SIG_IGN) signal(endings[i], SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // the write then fails with a reason
    atexit(discard_draft);
}

static int make_draft(const char *path) {
    char folder[PATH_MAX];
    if (realpath(path, target) == NULL) {
        if (errno != ENOENT || path[0] == '\0') cannot_write(path);
        snprintf(target, sizeof target, "%s", path);
    }
    snprintf(folder, sizeof folder, "%s", target);
    snprintf(draft, sizeof draft, "%s/.draft-XXXXXX", dirname(folder));
    const int descriptor = mkstemp(draft);
    if (descriptor < 0) cannot_write(path);
    return descriptor;
}

static bool same_file(struct stat a, struct stat b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

static bool is_standard_output(struct stat status) {
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && same_file(status, standard);
}

void check_output(const char *path, const char *input) {
    struct stat status, input_status;
    const bool exists = stat(path, &status) == 0;
    if (exists && input != NULL && stat(input, &input_status) == 0 && same_file(status, input_status))
        errx(EXIT_USAGE, "--output '%s' would overwrite the input", path);
    errno = EISDIR;
    if (exists && (S_ISDIR(status.st_mode) || access(path, W_OK) != 0)) cannot_write(path);
    if (exists && (!S_ISREG(status.st_mode) || is_standard_output(status))) return;
    close(make_draft(path));
    discard_draft();
}

FILE *open_output(const char *path) {
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    FILE *file = NULL;
    if (exists && is_standard_output(status)) {
        file = fdopen(dup(STDOUT_FILENO), "wb");
    } else if (exists && !S_ISREG(status.st_mode)) {
        file = fopen(path, "wb");
    } else {
        discard_at_any_end();
        const int descriptor = make_draft(path);
        const mode_t mask = umask(0);
        umask(mask);
        fchmod(descriptor, exists ? status.st_mode & 0777 : 0666 & ~mask);
        file = fdopen(descriptor, "wb");
    }
    if (file == NULL) cannot_write(path);
    return file;
}

void commit_output(FILE *file, const char *path) {
    if (ferror(file) != 0 || fclose(file) != 0 || (draft[0] != '\0' && rename(draft, target) != 0)) cannot_write(path);
    draft[0] = '\0';
}

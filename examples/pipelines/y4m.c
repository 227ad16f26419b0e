#include "y4m.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 16384 };

static void check_input(void) {
    if (ferror(stdin)) err(EXIT_FAILURE, "cannot read standard input");
}

static long side(const char *header, const char *tag, const char *name) {
    const char *field = strstr(header, tag);
    char *end = NULL;
    const long value = field ? strtol(field + 2, &end, 10) : 0;
    if (value < 1 || value > LONGEST_SIDE || !strchr(" \r\n", *end))
        errx(EXIT_FAILURE, "the video's header needs a %s from 1 to %d", name, LONGEST_SIDE);
    return value;
}

static long colour_bytes(const Video *video) {
    static const struct {
        const char *name;
        long planes, across, down;
    } layouts[] = {{"420", 2, 2, 2}, {"420jpeg", 2, 2, 2}, {"420mpeg2", 2, 2, 2}, {"420paldv", 2, 2, 2},
                   {"411", 2, 4, 1}, {"422", 2, 2, 1},     {"444", 2, 1, 1},      {"mono", 0, 1, 1}};
    const char *field = strstr(video->header, " C"), *name = field ? field + 2 : "420";
    const size_t length = strcspn(name, " \r\n");
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (strlen(layouts[i].name) != length || strncmp(layouts[i].name, name, length) != 0) continue;
        const long across = layouts[i].across, down = layouts[i].down;
        return layouts[i].planes * ((video->width + across - 1) / across) * ((video->height + down - 1) / down);
    }
    errx(EXIT_FAILURE, "the video's colours are '%.*s'; give ffmpeg -pix_fmt yuv420p", (int)length, name);
}

bool read_header(Video *video) {
    if (!fgets(video->header, sizeof video->header, stdin)) return check_input(), false;
    if (strncmp(video->header, "YUV4MPEG2 ", strlen("YUV4MPEG2 ")) != 0)
        errx(EXIT_FAILURE, "standard input is not Y4M video; give ffmpeg -f yuv4mpegpipe");
    if (!strchr(video->header, '\n')) errx(EXIT_FAILURE, "the video's header is cut off, or over 1,023 bytes long");
    video->width = side(video->header, " W", "width");
    video->height = side(video->header, " H", "height");
    video->frame_bytes = video->width * video->height + colour_bytes(video);
    return true;
}

unsigned char *read_frame(const Video *video, long number) {
    char line[sizeof video->header];
    if (!fgets(line, sizeof line, stdin)) return check_input(), NULL;
    if (!feof(stdin) && (strncmp(line, "FRAME", strlen("FRAME")) != 0 || !strchr(line, '\n')))
        errx(EXIT_FAILURE, "frame %ld does not start with a line FRAME", number + 1);
    unsigned char *frame = malloc(video->frame_bytes);
    if (!frame) errx(EXIT_FAILURE, "not enough memory for a frame");
    if (fread(frame, video->frame_bytes, 1, stdin) == 1) return frame;
    check_input();
    errx(EXIT_FAILURE, "frame %ld is cut off", number + 1);
}

Video grey_video(long width, long height) {
    Video video = {width, height, width * height, ""};
    snprintf(video.header, sizeof video.header, "YUV4MPEG2 W%ld H%ld F25:1 Ip A1:1 Cmono\n", width, height);
    return video;
}

/// A reader that has seen enough is no failure.
static void check_output(void) {
    if (!ferror(stdout) && fflush(stdout) == 0) return;
    if (errno == EPIPE) exit(EXIT_SUCCESS);
    err(EXIT_FAILURE, "cannot write to standard output");
}

void write_header(const Video *video) {
    signal(SIGPIPE, SIG_IGN);
    fputs(video->header, stdout);
    check_output();
}

void write_frame(const Video *video, const unsigned char *frame) {
    fputs("FRAME\n", stdout);
    fwrite(frame, video->frame_bytes, 1, stdout);
    check_output();
}

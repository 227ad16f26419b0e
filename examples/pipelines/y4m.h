/* YUV4MPEG2 video with 8 bits a sample, on standard input and output. A failure ends the program. */
#pragma once

#include <stdbool.h>

typedef struct {
    long width, height;
    long frame_bytes; /* the grey plane, and then any colour */
    char header[1024];
} Video;

/// Returns false if the input is empty.
bool read_header(Video *video);
/// Gives memory from malloc, or null at the end of the input.
unsigned char *read_frame(const Video *video, long number);

Video grey_video(long width, long height);
void write_header(const Video *video);
void write_frame(const Video *video, const unsigned char *frame);

#pragma once

#include "../data.h"

enum { MOST_PICTURE_SIDE = 16384 };

/// Colours become shades of grey, and what is transparent lies on white. Failures end the program.
Picture read_png(const char *path);

void write_png(const char *path, Picture picture);

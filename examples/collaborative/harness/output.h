#pragma once

#include <stdio.h>

/// Ends the program if `path` is the input under any name, or could not be written. `input` may be null.
void check_output(const char *path, const char *input);

/// A file that takes the place of `path` at commit_output, and is removed if the program ends first. A link to a file
/// stays one, and standard output, a device or a pipe is written directly. Only one may be open at a time. Failures end
/// the program.
FILE *open_output(const char *path);
void commit_output(FILE *file, const char *path);

#include "png.h"

#include "memory.h"
#include "output.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

#define STB_IMAGE_STATIC // so that only what is used is compiled
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#define STBI_NO_LINEAR
#include <stb/stb_image.h>

#define STB_IMAGE_WRITE_STATIC
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

static _Noreturn void refuse(const char *path, const char *reason) {
    fprintf(stderr, "%s: error: %s\n", path, reason);
    exit(EXIT_FAILURE);
}

static long big_endian(const unsigned char *bytes) {
    return (long)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
}

/// stb gives one reason for all that it can't read, and a foreign file and a large one deserve their own.
static void check_header(const char *path, FILE *file) {
    enum { WIDTH = 16, HEIGHT = 20 };
    unsigned char header[HEIGHT + 4] = {0};
    if ((fread(header, sizeof header, 1, file) == 0 && ferror(file) != 0) || fseek(file, 0, SEEK_SET) != 0)
        err(EXIT_FAILURE, "cannot read '%s'", path);
    if (memcmp(header, "\x89PNG", 4) != 0) refuse(path, "this is not a PNG file");
    if (memcmp(header + 4, "\r\n\x1a\n", 4) != 0)
        refuse(path, "the file is truncated or damaged, perhaps by a change of line ends");
    if (big_endian(header + WIDTH) > MOST_PICTURE_SIDE || big_endian(header + HEIGHT) > MOST_PICTURE_SIDE)
        refuse(path, "the picture is too large: the limit is 16384 pixels a side");
}

/// stb reads no checksums, and would give a wrong picture for many a damaged file.
static void check_chunks(const char *path, FILE *file) {
    enum { SIGNATURE = 8, WORD = 4, LONGEST = 0x7ffffff0 };
    fseek(file, 0, SEEK_END);
    const long size = ftell(file);
    fseek(file, SIGNATURE, SEEK_SET);
    for (bool is_last = false; !is_last;) {
        unsigned char word[WORD];
        const long length = fread(word, WORD, 1, file) == 1 ? WORD + big_endian(word) : size;
        if (length > size - ftell(file) - WORD || length > LONGEST) refuse(path, "the file is truncated or damaged");
        unsigned char *chunk = malloc(length + WORD);
        if (chunk == NULL) refuse(path, "there is no memory to read it");
        if (fread(chunk, length + WORD, 1, file) != 1 || stbiw__crc32(chunk, (int)length) != big_endian(chunk + length))
            refuse(path, "the file is damaged: a checksum is wrong");
        is_last = memcmp(chunk, "IEND", WORD) == 0;
        free(chunk);
    }
    fseek(file, 0, SEEK_SET);
}

Picture read_png(const char *path) {
    FILE *file = fopen(path, "rb");
    if (file == NULL) err(EXIT_FAILURE, "cannot read '%s'", path);
    check_header(path, file);
    check_chunks(path, file);
    int columns, rows;
    unsigned char *pairs = stbi_load_from_file(file, &columns, &rows, NULL, STBI_grey_alpha);
    fclose(file);
    if (pairs == NULL) refuse(path, "the file is truncated or damaged, or there is no memory to unpack it");

    const Picture picture = {rows, columns, allocate((long)rows * columns, 1)};
    for (long i = 0; i < picture.rows * picture.columns; i++)
        picture.pixels[i] = (unsigned char)(255 - (255 - pairs[2 * i]) * pairs[2 * i + 1] / 255);
    stbi_image_free(pairs);
    return picture;
}

static void append(void *file, void *data, int size) { fwrite(data, 1, size, file); }

void write_png(const char *path, Picture picture) {
    FILE *file = open_output(path);
    if (stbi_write_png_to_func(append, file, (int)picture.columns, (int)picture.rows, 1, picture.pixels, 0) == 0)
        errx(EXIT_FAILURE, "not enough memory to write '%s'", path);
    commit_output(file, path);
}

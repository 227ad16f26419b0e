// The problems' data and constants. peers/python/harness.py has the same for the peers in Python.
#pragma once

enum { MANDELBROT_TURNS = 500, FLUID_REYNOLDS = 100, FLUID_SWEEPS = 48 };

// A number in [0, 1) that looks random.
#define MIXED(x) (((x) ^ (x) >> 15) * 2246822519U)
#define NOISE(i) ((float)(MIXED(MIXED((unsigned)(i) * 2654435761U)) >> 8) * 0x1p-24F)

// An array's digest is the sum of these. The weight makes it depend on where each value is.
#define DIGEST_TERM(value, i) ((double)(value) * (value) * (double)(1 + (i) % 7))

// The sparse matrix of order n. Its rows have 1 to 31 entries, in the 4,096 columns from the diagonal on.
#define SPARSE_ENTRIES(n) (16 * ((n) + 1))
#define SPARSE_ROW_START(i) (16 * (int)(i) + (int)(16 * NOISE(i)))
#define SPARSE_COLUMN(entry, n) ((int)(((entry) / 16 + (int)(4096 * NOISE(entry))) % (n)))

// Steps of -1, 0 or 1, whose running sum a float holds exactly; bytes, of which a share are all one; keys to sort.
#define WALK_STEP(i) ((float)((int)(3 * NOISE(i)) - 1))
#define SAMPLE(i, skew) ((unsigned char)(NOISE(~(i)) < (skew) ? 17 : (int)(256 * NOISE(i))))
#define SORT_KEY(i) MIXED(MIXED((unsigned)(i) * 2654435761U))
#define HISTOGRAM_SKEW 0.9F

#pragma once

#include "matrix.h"

#include <string>

/// Reads a square matrix from a Matrix Market file: coordinate or array; real, integer or pattern; general, symmetric
/// or skew-symmetric. Entries given for one place are added. Throws std::runtime_error with the file and line, or
/// std::domain_error if a row has no entries.
Matrix read_matrix_market(const std::string &path);

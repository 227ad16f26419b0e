/* For .sprat files. */
#pragma once

/// Sorts a long frontier, so that its vertices' edges are read in the order in which they lie in memory.
void tidy(stream<int> frontier);

/* Made inputs. Each depends on its size alone. */
#pragma once

#include "../data.h"

#include <stdbool.h>

/// A rippled sheet over the unit square.
void made_control_points(Point control[CONTROLS][CONTROLS]);

/// Discs of various shades on a noisy ground, lit from one side, so that many an outline fades from strong to weak.
Picture made_picture(long side);

/// `count` numbers, none of them zero, with room for `room`.
float *made_matrix(long count, long room);

/// About half are positive.
int *made_values(long count);

/// A third lie close to the plane 2x - y + 2z = 0.9, and the rest anywhere in a cube.
Point *made_cloud(long count);
Triple *made_triples(long count, long points);

/// Light tasks and heavy ones, which grow commoner towards the end.
Task *made_tasks(long count);

/// A road into a city and a road out. From the first vertex, the frontier is one vertex for a thousand levels or so,
/// then grows sevenfold at each, and shrinks to one again.
Graph made_graph(long vertices, bool weighted);

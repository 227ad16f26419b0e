/* Shared by the library and its callers. */
#pragma once

typedef struct Body {
    float position[3];
    double mass;
} Body;

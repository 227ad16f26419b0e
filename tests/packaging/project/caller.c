#include "triple.h"

int main(void) {
    int values[] = {1, 2};
    SpratStream s;
    if (spratWrap(&s, SPRAT_INTEGER(int), values, 1, (long[]){2}) || triple(s) || spratFree(s)) return 1;
    return values[0] == 3 && values[1] == 6 ? 0 : 2;
}

#include <assert.h>
#include "readings.h"

int main(void) {
    int cold[] = {-80, -75, -90, -61};
    int mixed[] = {6, -2, 3};
    assert(warmest(cold, 4) == -61);
    assert(warmest(cold, 1) == -80);
    assert(warmest(mixed, 3) == 6);
    assert(count_above(cold, 4, -80) == 2);
    assert(count_above(mixed, 3, 6) == 0);
    return 0;
}

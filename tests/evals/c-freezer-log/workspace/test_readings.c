#include <assert.h>
#include "readings.h"

int main(void) {
    int night[] = {-20, -17, -19};
    assert(count_above(night, 3, -18) == 1);
    assert(warmest(night, 3) == -17);
    return 0;
}

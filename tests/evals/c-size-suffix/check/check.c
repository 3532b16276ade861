#include <assert.h>
#include "size.h"

int main(void) {
    assert(parse_size("1G") == 1073741824LL);
    assert(parse_size("12G") == 12884901888LL);
    assert(parse_size("3M") == 3145728);
    assert(parse_size("2K") == 2048);
    assert(parse_size("77") == 77);
    assert(parse_size("G") == -1);
    assert(parse_size("5X") == -1);
    assert(parse_size("-1G") == -1);
    assert(blocks_needed(1025, 512) == 3);
    return 0;
}

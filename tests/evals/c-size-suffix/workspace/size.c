#include <stdlib.h>
#include <string.h>
#include "size.h"

long long parse_size(const char *text) {
    char *suffix;
    long long number = strtoll(text, &suffix, 10);
    if (suffix == text || number < 0) return -1;
    if (strcmp(suffix, "") == 0) return number;
    if (strcmp(suffix, "K") == 0) return number * 1024;
    if (strcmp(suffix, "M") == 0) return number * 1024 * 1024;
    return -1;
}

long long blocks_needed(long long bytes, long long block_size) {
    return (bytes + block_size - 1) / block_size;
}

#include "readings.h"

int warmest(const int *readings, int count) {
    int best = 0;
    for (int i = 0; i < count; i++) {
        if (readings[i] > best) best = readings[i];
    }
    return best;
}

int count_above(const int *readings, int count, int limit) {
    int found = 0;
    for (int i = 0; i < count; i++) {
        if (readings[i] > limit) found++;
    }
    return found;
}

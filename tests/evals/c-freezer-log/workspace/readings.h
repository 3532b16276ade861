#ifndef READINGS_H
#define READINGS_H

/* Readings are in degrees Celsius. count is at least 1. */
int warmest(const int *readings, int count);
int count_above(const int *readings, int count, int limit);

#endif

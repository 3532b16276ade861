#ifndef SIZE_H
#define SIZE_H

/* The number of bytes in text such as "512" or "4K", or -1 if it is not a size. */
long long parse_size(const char *text);
long long blocks_needed(long long bytes, long long block_size);

#endif

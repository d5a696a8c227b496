/* Compresses 16 MB of made-up text at several levels, and checks that it comes back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "zstd.h"

enum { SIZE = 16 << 20, WORDS = 4096 };

static unsigned next(void) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

int main(void) {
    static char words[WORDS][12];
    size_t capacity = ZSTD_compressBound(SIZE);
    char *text = malloc(SIZE + sizeof words[0] + 1), *packed = malloc(capacity), *back = malloc(SIZE);
    for (int i = 0; i < WORDS; i++)
        for (int length = 2 + next() % 9; length--;)
            words[i][length] = 'a' + next() % 26;
    for (size_t at = 0; at < SIZE;) {
        unsigned common = 1 + next() % WORDS;
        at += sprintf(text + at, "%s ", words[next() % common]);
    }

    static const int levels[] = {1, 3, 7, 17};
    for (int i = 0; i < 4; i++) {
        size_t size = levels[i] > 10 ? SIZE / 16 : SIZE;
        size_t length = ZSTD_compress(packed, capacity, text, size, levels[i]);
        if (ZSTD_isError(length) || ZSTD_decompress(back, size, packed, length) != size || memcmp(text, back, size))
            return 1;
        printf("level %d: %zu to %zu bytes\n", levels[i], size, length);
    }
    return 0;
}

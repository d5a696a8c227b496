/* Count the ways to place n queens on a board so that none attacks another.

   queens.ll is this file after `clang-19 -O1 -S -emit-llvm`, less the lines that name a machine. */
#include <stdio.h>
#include <stdlib.h>

static long place(unsigned all, unsigned columns, unsigned rising, unsigned falling) {
    if (columns == all) return 1;
    long ways = 0;
    for (unsigned open = all & ~(columns | rising | falling); open; open &= open - 1) {
        unsigned queen = open & -open;
        ways += place(all, columns | queen, (rising | queen) << 1, (falling | queen) >> 1);
    }
    return ways;
}

int main(int argc, char **argv) {
    int size = argc > 1 ? atoi(argv[1]) : 8;
    printf("%d queens can be placed in %ld ways\n", size, place((1u << size) - 1, 0, 0, 0));
    return 0;
}

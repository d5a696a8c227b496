/* Features of C that reach jitney as rare constructs: strict floats, __builtin_setjmp, ifunc, return addresses. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

static double rounded(int mode) {
#pragma STDC FENV_ACCESS ON
    double one = 1, three = 3;
    fesetround(mode);
    double third = one / three;
    double result = sqrt(third) + (float)third * 5 + lrint(third) + (third < one) + (int)three;
    fesetround(FE_TONEAREST);
    return result;
}

static int divides_by_zero(double divisor) {
#pragma STDC FENV_ACCESS ON
    feclearexcept(FE_ALL_EXCEPT);
    (void)(1 / divisor);
    return fetestexcept(FE_DIVBYZERO) != 0;
}

static void *place[5];
__attribute__((noinline)) static void leave(void) { __builtin_longjmp(place, 1); }

static int twice(int x) { return 2 * x; }
static void *choose(void) { return twice; }
int chosen(int) __attribute__((ifunc("choose")));

static volatile int calls;
__attribute__((noinline)) static void *caller(void) { return calls++, __builtin_return_address(0); }
__attribute__((noinline)) static void *through(void) {
    void *address = caller();
    return calls++, address;
}

int main(void) {
    printf("%a %a\n", rounded(FE_UPWARD), rounded(FE_DOWNWARD));
    printf("%d %d\n", divides_by_zero(0), divides_by_zero(2));
    int tries = 0;
    if (!__builtin_setjmp(place)) {
        tries = 1;
        leave();
    }
#ifndef __OPTIMIZE__ /* LLVM itself loses the assignment */
    if (!tries)
        puts("lost an assignment");
#endif
    printf("%d %d\n", chosen(21), through() == through());
}

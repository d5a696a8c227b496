// long double in registers: more values than there are, calls, and nothing left on the x87 stack afterwards.
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define CASE __attribute__((noinline)) long double
static volatile long double given[] = {1.5L, -2.25L, 1 / 3.0L, 7, 1e-3L, 12345.678L, 1.7e19L};
static volatile int turns = 5;
static volatile long double kept;

CASE scaled(long double a, int k, long double b) { return kept = a * k - b; }
CASE handed_on(long double a) { return scaled(a, 2, a); }
__attribute__((noinline)) void dropped(long double a) { handed_on(a); }
__attribute__((noinline)) _Complex long double pair(long double a) { return __builtin_complex(a + 1, 2 - a); }

CASE total(int count, ...) {
    va_list rest;
    va_start(rest, count);
    long double sum = 0;
    while (count--) {
        sum += va_arg(rest, long double);
        sum *= va_arg(rest, double);
    }
    va_end(rest);
    return sum;
}

CASE crowded(void) {
    long double a = given[0], b = given[1], c = given[2], d = given[3], e = given[4], f = given[5];
    long double g = 1, h = 0, i = -a;
    for (int turn = 0; turn < turns; turn++) {
        long double first = a;
        a = b, b = c, c = d, d = e, e = f, f = first;
        g = a / g - h, h = b - h / c, i = i < d ? fabsl(e) : -i * f;
        if (g != h && turn == 2) g += scaled(g, turn, h);
    }
    return a + b * c - d / e + f * g + h - i;
}

CASE calls(void) {
    long double sum = 0;
    for (int turn = 0; turn < 2 * turns; turn++) {
        _Complex long double both = pair(sum);
        dropped(sum);
        sum += __imag__ both / 3 + __imag__ pair(__real__ both) + total(2, sum, 0.5, given[2], 0.25);
    }
    return sum;
}

CASE conversions(void) {
    long double x = given[5], large = given[6];
    return (float)x + (double)x + (short)x + (int)-x + (unsigned long)large / 3 + (__int128)(large * large) / 7 % 1000
        + copysignl(x, given[1]) + floorl(-x) + rintl(x) + sqrtl(x) + fminl(x, given[3]) + !!signbit(given[1]);
}

static void show(long double (*compute)(void)) {
    unsigned short environment[14];
    kept = compute();
    asm volatile("fnstenv %0; fldenv %0" : "=m"(environment));
    printf("%La tags %x fault %d\n", kept, environment[4], environment[2] & 64);
}

int main(void) {
    show(crowded);
    show(calls);
    show(conversions);
    return 0;
}

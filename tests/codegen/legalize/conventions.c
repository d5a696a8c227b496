// Calls between jitney's code and clang's, with every type that the legalizer must take apart.
// With LIBRARY defined this is the callee, built by clang.
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

#ifdef __x86_64__
typedef __float128 quad;
#else
typedef long double quad;
#endif
typedef __int128 wide;
typedef struct { float x, y, z; } triple;
typedef struct { _Alignas(16) double x; double y; } roomy;
typedef short short4 __attribute__((vector_size(8)));
typedef float float3 __attribute__((ext_vector_type(3)));

wide pair_on_stack(long a, long b, long c, long d, long e, wide w, double f);
long double extended(int a, long double x, double y, long double z);
long double complex turn(long double complex z);
quad quadruple(quad x, double y, quad z);
_Float16 halve(_Float16 x, _Float16 y);
short4 shorts(short4 a, short4 b);
float3 floats(float3 a, float k);
_BitInt(37) odd(_BitInt(37) a, signed _BitInt(5) b);
triple spill(triple a, triple b, triple c, float d, short4 e, float f);
long double call_back(long double (*f)(long double, wide, _Float16));
double aligned_on_stack(triple a, triple b, triple c, double d, roomy e);

#ifdef LIBRARY
wide pair_on_stack(long a, long b, long c, long d, long e, wide w, double f) { return w * (a + b + c + d + e) - (long)f; }
long double extended(int a, long double x, double y, long double z) { return a + x * y - z; }
long double complex turn(long double complex z) { return z * I; }
quad quadruple(quad x, double y, quad z) { return x / y - z; }
_Float16 halve(_Float16 x, _Float16 y) { return (x - y) / 2; }
short4 shorts(short4 a, short4 b) { return a - b; }
float3 floats(float3 a, float k) { return a * k; }
_BitInt(37) odd(_BitInt(37) a, signed _BitInt(5) b) { return a * b; }
long double call_back(long double (*f)(long double, wide, _Float16)) { return f(1.5L, (wide)3 << 70, 0.25) + 1; }
triple spill(triple a, triple b, triple c, float d, short4 e, float f) {
    return (triple){a.x + b.z, c.y * d, e[3] - f};
}
double aligned_on_stack(triple a, triple b, triple c, double d, roomy e) { return a.x + b.y + c.z + d + e.x * e.y; }
#else
static long double called(long double x, wide w, _Float16 h) { return x * w + h; }

static void print_twice(const char *format, ...) {
    va_list first, second;
    va_start(first, format);
    va_copy(second, first);
    vprintf(format, first);
    vprintf(format, second);
}

static void update_wide(void) {
    static volatile wide shared = 5;
    __sync_val_compare_and_swap(&shared, 5, (wide)7 << 64);
    __sync_fetch_and_add(&shared, -1);
    wide now = __sync_fetch_and_or(&shared, 0);
    printf("%lx %lx\n", (long)(now >> 64), (long)now);
}

int main(void) {
    wide w = pair_on_stack(1, 2, 3, 4, 5, (wide)9 << 64 | 11, 6);
    printf("%lx %lx\n", (long)(w >> 64), (long)w);
    printf("%La\n", extended(3, 1 / 3.0L, 7, 0.1L));
    long double complex z = turn(2 + 5 * I);
    printf("%Lg %Lg\n", creall(z), cimagl(z));
    printf("%La\n", (long double)quadruple(1, 3, 0.25));
    printf("%g\n", (double)halve(7, 2));
    short4 s = shorts((short4){1, 2, 3, 4}, (short4){9, 7, 5, 3});
    float3 f = floats((float3){1, 2, 3}, 1.5f);
    printf("%d %d %g %g\n", s[0], s[3], f.x, f.z);
    printf("%ld\n", (long)odd(-1234567890, -3));
    triple t = spill((triple){1, 2, 3}, (triple){4, 5, 6}, (triple){7, 8, 9}, 10, s, 11);
    printf("%g %g %g\n", t.x, t.y, t.z);
    printf("%Lg\n", call_back(called));
    print_twice("%d %Lg %g\n", 1, 2.5L, 3.5);
    printf("%g\n", aligned_on_stack(t, t, t, 2, (roomy){3, 5}));
    update_wide();
}
#endif

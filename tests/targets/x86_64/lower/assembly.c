// Inline assembly whose operands are not yet where their constraints want them.
#include <emmintrin.h>
#include <stdio.h>

#define CASE __attribute__((noinline)) static void
int table[4] = {1, 2, 3, 4};
static volatile int one = 1;

CASE tied_to_memory(void) {
    int out = 7, in = one + 4;
    long count = one;
    asm("" : "=g"(out) : "0"(in));
    asm("add $4, %0" : "+rm"(count));
    printf("%d %ld\n", out, count);
    asm("incl %0" : "=r,m"(out) : "0,0"(in));
    printf("%d\n", out);
}

CASE do_not_optimize(void) {
    int whole = one;
    double real = one;
    long double extended = one;
    __int128 wide = one;
    asm volatile("" : "+r,m"(whole), "+r,m"(real) : : "memory");
    asm volatile("" : : "r,m"(real), "r,m"(whole) : "memory");
    asm volatile("" : : "g"(real), "g"(extended), "g"(wide));
    printf("%d %g\n", whole, real);
}

CASE other_banks(void) {
    long bits;
    double real;
    asm("mov %1, %0" : "=r"(bits) : "r"((double)one));
    asm("movaps %1, %0" : "=x"(real) : "x"(bits + 1));
    __m128i lanes = _mm_set1_epi8(one);
    asm("paddb %%xmm0, %0" : "+x"(lanes) : "Yz"(_mm_set1_epi8(9)));
    printf("%lx %a %llx\n", bits, real, lanes[0]);
}

CASE x87(void) {
    long double x = one, root, logarithm;
    double sine, cosine;
    int rounded;
    for (int i = 0; i < 9; i++) {
        asm volatile("fsqrt" : "=t"(root) : "0"(x + 1));
        asm volatile("fsincos" : "=t"(cosine), "=u"(sine) : "0"((double)one));
        asm volatile("fyl2x" : "=t"(logarithm) : "0"(root), "u"(x) : "st(1)");
        asm volatile("fistpl %0" : "=m"(rounded) : "t"(root * 10) : "st");
        asm volatile("fadd %2, %0" : "=&t"(x) : "0"(logarithm), "f"(root));
    }
    printf("%La %a %a %La %d\n", root, sine, cosine, x, rounded);
}

CASE constants(void) {
    int *third, truth;
    long shifted = 5;
    asm("lea %c1(%%rip), %0" : "=r"(third) : "i"(&table[2]));
    asm("mov %1, %0" : "=r"(truth) : "i"((_Bool)1));
    asm("shl %1, %0" : "+r"(shifted) : "cI"((char)(one + 2)));
    asm("shl %1, %0" : "+r"(shifted) : "cI"((char)33));
    printf("%d %d %ld\n", *third, truth, shifted);
}

int main(void) {
    tied_to_memory();
    do_not_optimize();
    other_banks();
    x87();
    constants();
    return 0;
}

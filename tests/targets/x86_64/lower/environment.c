// What is expanded into several instructions still follows the rounding mode, and raises no flag without cause.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#pragma STDC FENV_ACCESS ON

static volatile double given[] = {0, 3, 2.5, 0.3, 1e19, 9223372036854775808.0};
static volatile double unknown = NAN;
static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

int main(void) {
    for (int mode = 0; mode < 4; mode++) {
        fesetround(modes[mode]);
        for (int i = 0; i < 6; i++) {
            printf("%a %a %a", rint(given[i]), rint(-given[i]), rintf(-given[i]));
            feclearexcept(FE_ALL_EXCEPT);
            unsigned long whole = given[i];
            printf(" %lu %d", whole, fetestexcept(FE_ALL_EXCEPT));
            feclearexcept(FE_ALL_EXCEPT);
            double rounded = trunc(given[i]) + floor(-given[i]) + round(given[i]) + nearbyint(given[i]);
            printf(" %a %ld %d\n", rounded, lrint(given[i % 4]), fetestexcept(FE_INVALID));
        }
    }
    feclearexcept(FE_ALL_EXCEPT);
    printf("%d", unknown == given[1]);
    printf(" %d", fetestexcept(FE_INVALID));
    printf(" %d", unknown < given[1]);
    printf(" %d\n", fetestexcept(FE_INVALID));
    return 0;
}

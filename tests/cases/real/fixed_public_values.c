// Public reals are used as they are, however small or large, and an input equals the constant that spells it.
// flags: --float=fixed
// party 0: 0 1 0.7 0.1 4000 2000000000
// tolerance: 0.0001
#include <float.h>
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double zero, one, seven, tenth, x[2], weights[4] = {1e-6, 2e-6, -3e-9, 1e-12}, sum = 0, creep;
    mpcc_input(0, &zero, 1), mpcc_input(0, &one, 1), mpcc_input(0, &seven, 1), mpcc_input(0, &tenth, 1);
    mpcc_input(0, x, 2);
    int tests[] = {zero < 1e-6,  zero > -1e-300,  zero == 1e-9,    zero >= 1e-6,  one < 1 + 1e-7, one > 1 - 1e-7,
                   one != 1.000001, seven >= 0.7, seven == 0.7,    tenth <= 0.1,  x[1] < 1e10,    x[1] < INFINITY,
                   x[1] > -DBL_MAX, x[1] == 1e300};
    mpcc_output(0, tests, sizeof tests / sizeof *tests);

    for (int i = 0; i < 4; i++) sum += weights[i] * x[i / 2];
    creep = zero;
    for (int i = 0; i < 2000; i++) creep += 1e-6;
    double reals[] = {sum, creep, x[1] * 1e-9 / 3, x[1] / 1e12, zero / 1e-30, zero * 1e300, 1e-6 / (one / 8192), zero / (zero + 1e-8)};
    mpcc_output(0, reals, sizeof reals / sizeof *reals);

    // A value beyond the range can be stored, compared and shown.
    double far[] = {one < 0 ? one : INFINITY, one < 0 ? one : -1e18, one > 0 ? FLT_MAX : one, fmin(x[0], INFINITY)};
    float narrow = one < 0 ? one : -INFINITY;
    mpcc_output(0, far, 4), mpcc_output(0, &narrow, 1);
    printf("%d %d %d\n", mpcc_reveal(far[2] < far[0]), mpcc_reveal(fabs(far[1]) == 1e18), mpcc_reveal(isinf(far[0]) != 0));
}

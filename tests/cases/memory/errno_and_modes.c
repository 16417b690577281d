// The runtime leaves errno and the floating-point environment as the program set them.
// party 0: 5 0.1
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <mpcc.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    printf("%d %d\n", errno, fetestexcept(FE_ALL_EXCEPT));
    int x;
    double real;
    errno = EDOM;
    mpcc_input(0, &x, 1);
    for (int i = 0; i < 2000; i++) x = x * x + i;
    int shown = mpcc_reveal(x);
    printf("%d %d %d\n", shown, errno, fetestexcept(FE_ALL_EXCEPT));
    mpcc_input(0, &real, 1);
    double third = real / 3;

    fesetround(FE_UPWARD);
    volatile double one = 1;
    printf("%d %d %a\n", mpcc_reveal(third < real), mpcc_reveal((int)floor(real)), one / 3);
    printf("%d\n", fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    printf("%a\n", mpcc_reveal(third * real));
    feclearexcept(FE_DIVBYZERO);
    one /= 0;
    printf("%d\n", fetestexcept(FE_DIVBYZERO) != 0);

    errno = 0;
    real = sqrt(real);
    errno = 0;
    printf("%d\n", errno);
    printf("%a\n", mpcc_reveal(sqrt(real)));
    if (!fopen("/no/such/file", "r")) printf("%d\n", errno == ENOENT);

    int *volatile huge = malloc(-1ul / 4);
    if (huge) *huge = x;
    printf("%d\n", errno == ENOMEM);
}

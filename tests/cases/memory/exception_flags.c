// The flag that a native division would raise is unknown, also to a call through a pointer.
// party 0: 0
// status: 70
// message: floating-point exceptions
#include <fenv.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x;
    mpcc_input(0, &x, 1);
    int (*volatile test)(int) = fetestexcept;
    feclearexcept(FE_ALL_EXCEPT);
    x = 1 / x;
    printf("%d\n", test(FE_DIVBYZERO));
    mpcc_output(0, &x, 1);
}

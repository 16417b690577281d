// The mode counts where the operation is written, and not where it is revealed.
// party 0: 0.25
// status: 70
// message: round to nearest
#include <fenv.h>
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x;
    mpcc_input(0, &x, 1);
    fesetround(FE_UPWARD);
    double whole = rint(x);
    fesetround(FE_TONEAREST);
    printf("%g\n", mpcc_reveal(whole));
}

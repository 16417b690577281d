// IEEE gives a NaN.
// flags: --float=fixed
// party 0: -4
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x;
    mpcc_input(0, &x, 1);
    printf("%d\n", mpcc_reveal((int)sqrt(x)));
}

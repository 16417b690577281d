// IEEE gives an infinity.
// flags: --float=fixed
// party 0: 3 0
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x[2];
    mpcc_input(0, x, 2);
    printf("%f\n", mpcc_reveal(x[0] / x[1]));
}

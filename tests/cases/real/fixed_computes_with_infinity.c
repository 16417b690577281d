// An infinity can be stored and compared, but it is no number to compute with.
// flags: --float=fixed
// party 0: 4
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x;
    mpcc_input(0, &x, 1);
    double far = x < 0 ? x : INFINITY;
    printf("%f\n", mpcc_reveal(far - far));
}

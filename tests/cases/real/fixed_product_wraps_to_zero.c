// In 64 bits this product is exactly 0, so no look at the result could tell.
// flags: --float=fixed
// party 0: 65536
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x;
    mpcc_input(0, &x, 1);
    printf("%d\n", mpcc_reveal(x * x == 0));
}

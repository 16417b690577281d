// Sums alone pass every bit that there is.
// flags: --float=fixed
// party 0: 1
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x;
    mpcc_input(0, &x, 1);
    for (int i = 0; i < 300; i++) x += x;
    mpcc_output(0, &x, 1);
}

// A value that has overflowed decides nothing, even if it is then dropped.
// flags: --float=fixed
// party 0: 3 70000 5 9 2
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double x[5], least = INFINITY;
    mpcc_input(0, x, 5);
    for (int i = 0; i < 5; i++) least = fmin(least, x[i] * x[i]);
    mpcc_output(0, &least, 1);
}

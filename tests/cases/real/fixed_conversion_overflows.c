// The mean is in range, but the sum that is converted is not.
// flags: --float=fixed
// party 0: 6*1500000000..1500000000
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    long v[6], sum = 0;
    mpcc_input(0, v, 6);
    for (int i = 0; i < 6; i++) sum += v[i];
    printf("%f\n", mpcc_reveal((double)sum / 6));
}

// Inputs and result are in range, but the sum of squares between them is not.
// flags: --float=fixed
// party 0: 30000 95000 52000 120000
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    double pay[4], mean = 0, variance = 0;
    mpcc_input(0, pay, 4);
    for (int i = 0; i < 4; i++) mean += pay[i] / 4;
    for (int i = 0; i < 4; i++) variance += (pay[i] - mean) * (pay[i] - mean);
    printf("%f\n", mpcc_reveal(variance / 4));
}

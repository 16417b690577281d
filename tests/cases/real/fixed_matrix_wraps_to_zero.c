// Each product is in range, and each sum of sixteen is 0 in 64 bits.
// flags: --float=fixed
// party 0: 64*16384..16384
// status: 70
// message: overflowed
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    float a[4][16], c[4][4] = {0};
    mpcc_input(0, &a[0][0], 64);
    for (int i = 0; i < 4; i++)
        for (int k = 0; k < 16; k++)
            for (int j = 0; j < 4; j++) c[i][j] += a[i][k] * a[j][k];
    mpcc_output(0, &c[0][0], 16);
}

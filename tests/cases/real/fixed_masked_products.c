// Batching pulls a mask apart from the product that it guards, and may sum it first. Neither may stop the run.
// flags: --float=fixed:28
// party 0: 16*-2.0..2.0 1 0 2 4 1 1 0 1 200*1..1
// tolerance: 0.001
#include <mpcc.h>

int main(void) {
    double m[4][4], out[4] = {0}, many[4] = {0};
    int n[4], on[4], count[200];
    mpcc_input(0, &m[0][0], 16), mpcc_input(0, n, 4), mpcc_input(0, on, 4), mpcc_input(0, count, 200);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            for (int k = 0; k < 4; k++) out[k] += (n[k] != 0) & (on[i] != 0) ? m[j][k] * (1.0 / n[k]) : 0;
    for (int i = 0; i < 200; i++)
        for (int j = 0; j < 4; j++) many[j] += count[i] ? m[0][j] / 8 : 0;
    mpcc_output(0, out, 4), mpcc_output(0, many, 4);
}

// The failure is kept while far more operations run than one window holds.
// flags:
// party 0: 1 2 3 4 5 -6 7 8
// status: 70
// message: an mpcc_assert has failed
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    int x[8];
    mpcc_input(0, x, 8);
    mpcc_assert(x[5] > 0);
    for (int i = 0; i < 40000; i++) x[i * i % 7] += x[7] + i;
    mpcc_output(0, x, 1);
}

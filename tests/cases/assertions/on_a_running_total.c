// The batch asserts each partial sum, and only one of them is 9.
// flags:
// party 0: 1 2 3 4 5 -6 7 8
// status: 70
// message: an mpcc_assert has failed
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    int x[8];
    mpcc_input(0, x, 8);
    int total = 0;
    for (int i = 0; i < 8; i++) total += x[i], mpcc_assert(total != 9);
    mpcc_output(0, &total, 1);
}

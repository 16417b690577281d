// A reveal waits for the assertions even if it is of a constant.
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
    printf("%d\n", mpcc_reveal(5));
}

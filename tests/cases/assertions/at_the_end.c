// A run with nothing left to reveal stops all the same.
// flags:
// party 0: 1 2 3 4 5 -6 7 8
// status: 70
// message: an mpcc_assert has failed
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    int x[8];
    mpcc_input(0, x, 8);
    mpcc_assert(x[4] < x[5]);
}

// Only a test that C skips does not count.
// flags: --oblivious
// party 0: 1 2 3 4 5 -6 7 8
// status: 70
// message: an mpcc_assert has failed
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    int x[8];
    mpcc_input(0, x, 8);
    if (x[0] == 1)
        if (x[1] == 2) mpcc_assert(0);
    mpcc_output(0, x, 1);
}

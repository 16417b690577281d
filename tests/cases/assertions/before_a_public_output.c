// An output waits for the assertions even if it is of public data.
// flags:
// party 0: 1 2 3 4 5 -6 7 8
// status: 70
// message: an mpcc_assert has failed
#include <mpcc.h>
#include <stdio.h>

int main(void) {
    int x[8];
    mpcc_input(0, x, 8);
    int answer = 42;
    for (int i = 0; i < 8; i++) mpcc_assert(x[i] > 0);
    mpcc_output(0, &answer, 1);
}

// Assertions that hold, and false ones that C skips, in straight code and in batched loops.
// flags: --oblivious
// party 0: 200*1..1000 -5
// max rounds: 120
#include <mpcc.h>
#include <stdio.h>

static int half(int even) {
    mpcc_assert(even % 2 == 0);
    return even >> 1;
}

int main(int argc, char **argv) {
    int x[200], negative, sum = 0, halves[200];
    mpcc_input(0, x, 200), mpcc_input(0, &negative, 1);
    mpcc_assert(argv[0] && argc > 0);
    for (int i = 0; i < 200; i++) mpcc_assert(x[i]), mpcc_assert(x[i] <= 1000), sum += x[i];
    for (int i = 0; i < 200; i++) halves[i] = x[i] & 1 ? 0 : half(x[i]);
    if (negative > 0) mpcc_assert(0);
    else if (negative < -9) mpcc_assert(negative > 0);
    for (int i = 0; i < 4; i++) {
        if (negative + i == -3) break;
        mpcc_assert(negative + i < -3);
    }
    halves[0] += sum;
    mpcc_output(0, halves, 200);
}

// IEEE gives a NaN.
// flags: --float=fixed
// party 0: 1 2 0 4 5
// status: 70
// message: overflowed
#include <mpcc.h>

int main(void) {
    double x[5], sum = 0;
    mpcc_input(0, x, 5);
    for (int i = 0; i < 5; i++) sum += 1 / x[i], sum -= 1 / x[i];
    mpcc_output(0, &sum, 1);
}

// Moving and choosing changes no bytes and tests no range: integers in unions, and overflows that nothing uses.
// flags: --float=fixed --oblivious
// party 0: 42 0 0 0 0 0 2   1.5 0 900000 4 5
// tolerance: 0.001
#include <float.h>
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

enum { N = 5 };
union cell { long whole; double real; };

int main(void) {
    long secret;
    int never[N], at, negative[N];
    double x[N], inverse[N], square[N], kept[N], least = 5;
    mpcc_input(0, &secret, 1), mpcc_input(0, never, N), mpcc_input(0, &at, 1), mpcc_input(0, x, N);

    union cell cells[4] = {{secret}, {-1}, {7}, {secret + 1}};
    for (int i = 0; i < 2; i++)
        if (never[i]) cells[i].real = x[i];
    for (int i = 2; i < 4; i++)
        for (int j = 0; j < N; j++)
            if (never[j]) cells[i].real += x[j];
    for (int i = 0; i < 4; i++) printf("%ld\n", mpcc_reveal(cells[i].whole));

    for (int i = 0; i < N; i++) inverse[i] = 1 / x[i], square[i] = x[i] * x[i];
    inverse[0] = 0.1;
    for (int i = 0; i < N; i++) kept[i] = x[i] != 0 ? inverse[i] : 0;
    for (int i = 0; i < N; i++) negative[i] = fabs(x[i]) < 1000 && signbit(square[i]);
    for (int i = 0; i < N; i++) least = never[i] ? fmin(least, 0.0) : least;
    inverse[4] = INFINITY;
    double more[] = {inverse[at + 1], inverse[at + 2], inverse[at - 2], least, x[1] * -DBL_MAX, log(fmax(x[1], 1e-9)) < -9};
    mpcc_output(0, kept, N), mpcc_output(0, negative, N), mpcc_output(0, more, 6);
}

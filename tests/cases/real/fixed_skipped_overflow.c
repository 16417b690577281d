// What C skips is no overflow: in operands, under private and public conditions, in loops and in matrix products.
// flags: --float=fixed --oblivious
// party 0: 3 900000 -12.5 0 7 2000000
// party 1: 12
// tolerance: 0.01
#include <math.h>
#include <mpcc.h>
#include <stdio.h>

enum { N = 6 };

static double cube(double x) { return x * x * x; }

int main(void) {
    double x[N], small[N], inverse[N], root[N], table[N][N] = {0}, sum = 0, most = -INFINITY;
    int whole[N], negative[N], count;
    mpcc_input(0, x, N), mpcc_input(1, &count, 1);
    for (int i = 0; i < N; i++) {
        small[i] = fabs(x[i]) < 1000 ? cube(x[i]) : 0;
        inverse[i] = x[i] != 0 ? 1 / x[i] : -1;
        root[i] = x[i] > 0 ? sqrt(x[i]) + log(x[i]) : x[i] < -1 ? exp(x[i]) : 0;
        whole[i] = fabs(x[i]) < 1000 && x[i] * x[i] > 20 ? (int)(x[i] * x[i]) : 0;
        negative[i] = fabs(x[i]) < 1000 && signbit(cube(x[i]));
    }
    for (int i = 0; i < N; i++)
        if (fabs(x[i]) < 1000) sum += cube(x[i]), most = fmax(most, x[i] * x[i]);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++)
                if (i % 4 != 1 && k % 4 != 1) table[i][j] += x[i] * x[i] * x[k] * (j + 1);

    // After the break the loop goes on, and doubles far beyond any range.
    double a = x[0], b = x[4];
    for (int i = 0; i < 300; i++) {
        if (i == count) break;
        double next = a + b;
        a = b, b = next;
    }
    mpcc_output(0, small, N), mpcc_output(0, inverse, N), mpcc_output(0, root, N), mpcc_output(0, &table[0][0], N * N);
    mpcc_output(0, whole, N), mpcc_output(0, negative, N);
    printf("%f %f %f\n", mpcc_reveal(sum), mpcc_reveal(most), mpcc_reveal(b));
}

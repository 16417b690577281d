// Sums and products that are too long for one word of each term, with values that nearly fill the range.
// flags: --float=fixed
// party 0: 10000*-400.0..400.0 2147483647.5 -2147483647.25 46340.5
// tolerance: 2
#include <mpcc.h>

enum { N = 10000 };

int main(void) {
    static double x[N];
    double edge[3], r[6] = {0};
    mpcc_input(0, x, N), mpcc_input(0, edge, 3);
    for (int i = 0; i < N; i++) r[0] += x[i], r[1] += x[i] * x[i];
    r[2] = edge[0] + edge[1], r[3] = edge[2] * edge[2], r[4] = edge[0], r[5] = edge[1] * 0.999;
    mpcc_output(0, r, 6);
}

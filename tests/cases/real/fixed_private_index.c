// Reals at private indices keep their units, beside public ones of any size.
// flags: --float=fixed --oblivious
// party 0: 4*-50.0..50.0 2 0 3 3 1
// tolerance: 0.01
#include <math.h>
#include <mpcc.h>

int main(void) {
    static const double RATES[4] = {0.1, 2.5, INFINITY, -0.75};
    double x[4], totals[4] = {0}, seeded[4] = {0.1, 0.2, 0.3, 0.4}, least[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    int at[5];
    mpcc_input(0, x, 4), mpcc_input(0, at, 5);
    for (int i = 0; i < 4; i++) {
        totals[at[i]] += x[i] * x[at[4]], seeded[at[i]] += x[i];
        least[at[i]] = fmin(least[at[i]], x[i]);
    }
    double looked_up[] = {RATES[at[0]], RATES[at[1]] * x[0], RATES[at[2]] * x[1], least[at[4]], least[at[2]]};
    mpcc_output(0, totals, 4), mpcc_output(0, seeded, 4), mpcc_output(0, least, 4), mpcc_output(0, looked_up, 5);
}

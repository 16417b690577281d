// Takes COUNT items of one kind of preprocessing, and next to nothing else. See docs/preprocessing.md.
//
//     ./material local /dev/null /dev/null --preprocessing ot --stats stats.json -- KIND COUNT
#include <mpcc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRIVATE __attribute__((private))

enum { LANES = 1000 };

int main(int argc, char **argv) {
    if (argc != 3 || (strcmp(argv[1], "triples") && strcmp(argv[1], "comparisons"))) {
        fprintf(stderr, "the arguments are `triples` or `comparisons`, and a count\n");
        return 1;
    }
    int triples = strcmp(argv[1], "triples") == 0;
    uint32_t PRIVATE x[LANES], y[LANES];
    mpcc_random(x, LANES), mpcc_random(y, LANES);
    for (long done = 0, count = atol(argv[2]); done < count; done += LANES) {
        if (triples)
            for (int i = 0; i < LANES; i++) x[i] = x[i] * y[i] + 1;
        else
            for (int i = 0; i < LANES; i++) x[i] += x[i] == y[i];
    }
    uint32_t sum = 0;
    for (int i = 0; i < LANES; i++) sum += x[i];
    printf("%u\n", mpcc_reveal(sum));
}

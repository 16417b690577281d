// Scalars and numbers share the elements of an array with a private index.
// flags: --oblivious
// party 0: 2*0..1 2*fr
#include <mpcc/bls12_377.h>

int main(void) {
    struct { mpcc_fr key; int values[2]; } rows[2] = {{.values = {1, 2}}, {.values = {3, 4}}};
    int at[2];
    mpcc_input(0, at, 2);
    for (int i = 0; i < 2; i++) mpcc_input(0, &rows[i].key, 1);
    rows[at[0]].values[at[1]] += 10;
    mpcc_fr key = rows[at[1]].key;
    rows[at[0]].key = mpcc_fr_add(key, key);
    for (int i = 0; i < 2; i++) mpcc_output(0, &rows[i].key, 1), mpcc_output(0, rows[i].values, 2);
}

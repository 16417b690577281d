// A word with both private and public bytes is only moved, and lands at a private index.
// flags: --oblivious
// party 0: 2*0..3 1*u8
#include <mpcc.h>

static void put(uint32_t *table, int at, uint32_t word) { table[at] = word; }

int main(void) {
    int at[2];
    union { uint32_t word; uint8_t bytes[4]; } mixed = {0x01020304};
    uint32_t first[4] = {0}, second[4] = {0};
    mpcc_input(0, at, 2), mpcc_input(0, &mixed.bytes[2], 1);
    first[at[0]] = mixed.word;
    put(second, at[1], mixed.word);
    mpcc_output(0, first, 4), mpcc_output(0, second, 4);
}

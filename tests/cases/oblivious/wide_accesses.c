// Words at a private index into bytes overlap each other.
// flags: --oblivious
// party 0: 1*0..7 1*0..1 1*u64
#include <mpcc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint64_t __attribute__((aligned(1), may_alias)) loose;
struct __attribute__((packed)) odd { char tag; uint32_t word; };

int main(void) {
    unsigned char bytes[16] = "abcdefghijklmno";
    uint16_t halves[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
    struct { char *name; unsigned char text[11]; } rows[2] = {{"a", "0123456789"}, {"b", "ABCDEFGHIJ"}};
    int k, row;
    uint64_t wide;
    mpcc_input(0, &k, 1);
    mpcc_input(0, &row, 1);
    mpcc_input(0, &wide, 1);
    uint32_t word = 7;
    double real = 1.5;
    memcpy(bytes + k, &word, 4);
    *(loose *)(bytes + 8 - k) ^= wide;
    ((struct odd *)(bytes + k))->word += 0x1020304;
    memcpy(&word, bytes + k + 1, 4);
    memcpy(halves + k, &real, 8);
    memcpy(rows[row].text + k, &word, 4);
    memset(bytes + k, wide, 3);
    mpcc_output(0, bytes, 16);
    mpcc_output(0, halves, 12);
    for (int i = 0; i < 2; i++) puts(rows[i].name), mpcc_output(0, rows[i].text, 11);
}

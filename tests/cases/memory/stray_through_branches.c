// A pointer is copied bit by bit, by control flow alone.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdint.h>
#include <stdio.h>

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    uintptr_t copy = 0;
    for (int bit = 0; bit < 64; bit++)
        if ((uintptr_t)secret >> bit & 1) copy |= 1ul << bit;
    printf("%d\n", *(int *)copy);
}

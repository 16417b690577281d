// An offset that was kept as text leads from one object to another.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    char anchor, text[32];
    sprintf(text, "%ld", (long)((uintptr_t)secret - (uintptr_t)&anchor));
    printf("%d\n", *(int *)((uintptr_t)&anchor + atol(text)));
}

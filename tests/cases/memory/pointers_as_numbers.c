// An address is followed through arithmetic, bytes and '...'.
// party 0: 4*i32
#include <mpcc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int *last(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    uintptr_t address = 0;
    while (count--) address = va_arg(arguments, uintptr_t);
    va_end(arguments);
    return (int *)address;
}

int main(int argc, char **argv) {
    int secret[4], plain = 9;
    mpcc_input(0, secret, 4);
    uintptr_t key = (uintptr_t)argc * 0x9e3779b97f4a7c15, hidden = (uintptr_t)secret ^ key, joined = 0;
    printf("%d\n", mpcc_reveal(*(int *)(hidden ^ key)));
    unsigned char bytes[8];
    for (int i = 0; i < 8; i++) bytes[i] = (uintptr_t)(secret + 1) >> 8 * i;
    for (int i = 8; i--;) joined = joined << 8 | bytes[i];
    *(int *)joined += secret[0];
    int *copied;
    memcpy(&copied, bytes, 8);
    copied[1] = 7;
    printf("%d\n", mpcc_reveal(*(int *)(uintptr_t)(double)(uintptr_t)(secret + 3)));
    printf("%d\n", mpcc_reveal(*(int *)(joined - (joined & 3))));
    printf("%d %d\n", mpcc_reveal(*last(2, (uintptr_t)&plain, joined)), *last(1, (uintptr_t)&plain));
    mpcc_output(0, secret, 4);
    printf("%d\n", argv[0][0] != 0);
}

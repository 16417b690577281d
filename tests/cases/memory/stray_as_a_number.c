// A library gets an address as a number.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    return syscall(SYS_write, 1, (long)secret, sizeof secret) < 0;
}

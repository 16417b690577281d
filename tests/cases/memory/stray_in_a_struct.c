// A library finds a stray in a struct.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdio.h>
#include <sys/uio.h>

static void *through_text(void *pointer) {
    char text[32];
    void *back;
    snprintf(text, sizeof text, "%p", pointer);
    return sscanf(text, "%p", &back) == 1 ? back : NULL;
}

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    struct iovec part = {through_text(secret), sizeof secret};
    return writev(1, &part, 1) < 0;
}

// A stray is the source of a copy.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdio.h>
#include <string.h>

static void *through_text(void *pointer) {
    char text[32];
    void *back;
    snprintf(text, sizeof text, "%p", pointer);
    return sscanf(text, "%p", &back) == 1 ? back : NULL;
}

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    int copy[2];
    memcpy(copy, through_text(secret), sizeof copy);
    printf("%d\n", copy[1]);
}

// A stray is reallocated.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdio.h>
#include <stdlib.h>

static void *through_text(void *pointer) {
    char text[32];
    void *back;
    snprintf(text, sizeof text, "%p", pointer);
    return sscanf(text, "%p", &back) == 1 ? back : NULL;
}

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    int *block = malloc(8);
    block[1] = secret[1];
    printf("%d\n", ((int *)realloc(through_text(block), 64))[1]);
}

// What a scan has read holds no address, so its block does not escape when that is output.
// flags: --oblivious
// party 0: 2*0..3
#include <mpcc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct vector { int process, *data; };

int main(void) {
    int64_t inputs[2], *copy;
    char text[32];
    mpcc_input(0, inputs, 2);
    struct vector *vector = malloc(sizeof *vector + 4 * sizeof(int));
    *vector = (struct vector){getpid(), (int *)(vector + 1)};
    for (int i = 0; i < 4; i++) vector->data[i] = 10 + i;
    int picked = (vector->data + 3)[-(int)(inputs[0] & 3)];
    sprintf(text, "%p", (void *)inputs), sscanf(text, "%p", (void **)&copy);
    copy[1] = picked;
    mpcc_output(0, &picked, 1), mpcc_output(0, inputs, 2);
}

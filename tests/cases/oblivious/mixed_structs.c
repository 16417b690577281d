// A private index reads no address, padding or other party-local bytes beside its array.
// flags: --oblivious
// party 0: 1*0..2 1*0..3 1*0..1 1*i32
#include <mpcc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct plan { const char *name; int price[4]; int process; struct { void *self; short grid[2][4]; } parts[2]; };
static struct plan plans[3] = {{"basic", {1, 2, 3, 4}}, {"gold", {5, 6, 7, 8}}, {"free", {9, 10, 11, 12}}};
struct vector { int count, process, *data; };
struct tagged { int is_text; union { const char *text; long number; } as; };
struct name { char text[24]; };
struct brief { char text[8]; };

// Leaves addresses where the next call has its locals.
__attribute__((noinline)) static void litter(void) {
    void *volatile addresses[64];
    for (int i = 0; i < 64; i++) addresses[i] = (char *)addresses + i;
}

__attribute__((noinline)) static void set_name(struct name *to, const char *text) {
    struct name partial;
    strcpy(partial.text, text);
    *to = partial;
}

__attribute__((noinline)) static struct brief abbreviate(const char *text) {
    struct brief partial;
    strcpy(partial.text, text);
    return partial;
}

int main(void) {
    int in[4];
    mpcc_input(0, in, 4);
    int a = in[0], b = in[1], c = in[2], x = in[3];
    for (int i = 0; i < 3; i++) {
        plans[i].process = getpid();
        for (int j = 0; j < 2; j++) plans[i].parts[j].self = &plans[i], plans[i].parts[j].grid[1][i] = 10 * i + j;
    }
    printf("%d\n", mpcc_reveal(plans[a].price[b]));
    plans[a].price[b] = x;
    (plans[a].price + 2)[c - 1] += 3;
    plans[a].parts[c].grid[1][b] += x;
    plans[2 - a].parts[1].grid[c][b] = 4;
    for (int i = 0; i < 3; i++) {
        printf("%s %d\n", plans[i].name, plans[i].process == getpid());
        mpcc_output(0, plans[i].price, 4);
        for (int j = 0; j < 2; j++) mpcc_output(0, plans[i].parts[j].grid[0], 8);
    }

    struct vector *v = malloc(sizeof *v + 4 * sizeof(int));
    *v = (struct vector){4, getpid(), (int *)(v + 1)};
    v->data[0] = 3, v->data[1] = 5, v->data[2] = 8, v->data[3] = 13;
    printf("%d %d\n", mpcc_reveal(v->data[b]), mpcc_reveal((v->data + 3)[-b]));
    v->data[b] = x;
    mpcc_output(0, v->data, v->count);

    struct { int x, y; } *pairs = calloc(2, sizeof *pairs);
    pairs->x = 0x04030201, pairs->y = 0x08070605;
    printf("%d %d\n", mpcc_reveal(((char *)(pairs + 1))[~b]), mpcc_reveal(((int *)(pairs + 1))[~c]));

    struct tagged values[4] = {{0, {.number = 4}}, {1, {.text = "x"}}, {0, {.number = -6}}, {1, {.text = (char *)v}}};
    printf("%ld\n", mpcc_reveal(values[2 * c].as.number));
    long *block = calloc(5, 8);
    *(void **)(block + 4) = block;
    block[1] = 21, block[2] = 34;
    printf("%ld\n", mpcc_reveal(block[b]));

    struct name names[2];
    struct brief briefs[2];
    for (int i = 0; i < 2; i++) litter(), set_name(names + i, i ? "ada" : "bob"), briefs[i] = abbreviate(i ? "cyd" : "dee");
    printf("%d %d\n", mpcc_reveal(names[c].text[b]), mpcc_reveal(briefs[c].text[b]));
}

// Private bytes stay private however they are reached.
#include <mpcc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int stash, *const alias = &stash;
static struct { int counts[4]; int length; char title[8]; } table = {.length = 4, .title = "counts"};

static void copy(void *to, const void *from, size_t size) {
    for (char *a = to; size--;) *a++ = *(const char *)from, from = (const char *)from + 1;
}

static void spread(int *to, int value, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = value;
}

int main(void) {
    int secret, moved, filled[2], *heap = malloc(8);
    mpcc_input(0, &secret, 1);
    union { int whole; char bytes[8]; } word = {secret};
    putchar(word.bytes[4]);
    putchar(word.bytes[3]); // error: passed to 'putchar'

    *alias = secret;
    putchar(stash); // error: passed to 'putchar'
    copy(&moved, &secret, sizeof moved);
    putchar(moved); // error: passed to 'putchar'
    memset(filled, secret, sizeof filled);
    putchar(filled[1]); // error: passed to 'putchar'
    putchar(*(int *)(((uintptr_t)&secret + 1) & ~(uintptr_t)3)); // error: passed to 'putchar'
    if (memcmp(&secret, "abc", 4)) puts("differs"); // error: branch
    heap[1] = secret;
    heap = realloc(heap, 64);
    fwrite(heap, 4, 1, stdout);
    fwrite(heap, 4, 2, stdout); // error: pointer to private data
    printf("%p\n", (void *)heap);

    mpcc_input(1, table.counts, table.length);
    for (int i = 0; i < table.length; i++) table.counts[i] += secret;
    printf("%s %d\n", table.title, table.length);

    int state[8] = {0}, pairs[8] = {0};
    spread(state + 2, secret, 4);
    printf("%d %d\n", state[1], state[6]);
    putchar(state[5]); // error: passed to 'putchar'
    for (int i = 0; i < 2; i++) spread(&pairs[i], secret, 3);
    putchar(pairs[3]); // error: passed to 'putchar'

    getenv("HOME")[0] = secret; // error: memory that a library owns
    *(char *)(intptr_t)secret = 1; // error: as an address
    free(malloc(secret)); // error: as a size
    memcpy(filled, heap, secret); // error: as a size
    mpcc_output(secret, filled, 1); // error: party
    mpcc_input(0, filled, secret); // error: count
    __asm__ volatile("" : : "r"(secret)); // error: cannot see
    __atomic_fetch_add(&moved, 1, __ATOMIC_RELAXED); // error: atomic
}

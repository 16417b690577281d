// A jump keeps globals, heap blocks and the locals of live frames, and forgets those of the frames that it skips.
// party 0: 6*i32
#include <mpcc.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf back;
static sigjmp_buf back_with_mask;
static void *builtin[5];
static int global;

static void fail(int x, int how) {
    int scratch[64];
    for (int i = 0; i < 64; i++) scratch[i] = x + i;
    mpcc_output(0, scratch + how, 1);
    if (how == 0) longjmp(back, 1);
    if (how == 1) siglongjmp(back_with_mask, 1);
    __builtin_longjmp(builtin, 1);
}

// Its array lies where a skipped one did.
__attribute__((noinline)) static void show_public(int from) {
    int plain[256];
    for (int i = 0; i < 256; i++) plain[i] = from + i;
    mpcc_output(0, plain, 256);
}

static void attempt(int x) {
    if (!setjmp(back)) fail(x, 0);
}

int main(void) {
    int local[2], *heap = malloc(8), *large = malloc(1 << 20);
    mpcc_input(0, &global, 1);
    mpcc_input(0, local, 2);
    mpcc_input(0, heap, 1);
    mpcc_input(0, large, 1);
    attempt(global);
    show_public(1);
    volatile int changed = local[0];
    if (!sigsetjmp(back_with_mask, 1)) changed += *heap, fail(*heap, 1);
    show_public(2);
    if (!__builtin_setjmp(builtin)) fail(*large, 2);
    show_public(3);
    mpcc_input(0, heap + 1, 1);
    mpcc_output(0, ((int[]){global, local[0], local[1], heap[0], heap[1], *large, changed}), 7);
}

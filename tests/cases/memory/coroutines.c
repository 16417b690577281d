// Each stack keeps its frames while another one runs or jumps, and loses them with its memory.
// party 0: 2*i32
#include <mpcc.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { STACK = 1 << 19 };
static ucontext_t scheduler, contexts[2];
static int inputs[2];

static void count(int id) {
    int total[2] = {inputs[id], 1};
    for (int round = 0;; round++) {
        jmp_buf here;
        if (!setjmp(here)) longjmp(here, 1);
        total[round & 1] += total[~round & 1];
        mpcc_output(0, total, 2);
        swapcontext(&contexts[id], &scheduler);
    }
}

static void run(int seed) {
    int own[1] = {seed};
    for (int round = 0; round < 6; round++) {
        jmp_buf here;
        swapcontext(&scheduler, &contexts[round & 1]);
        if (!setjmp(here)) longjmp(here, 1);
        mpcc_output(0, own, 1);
    }
}

int main(void) {
    mpcc_input(0, inputs, 2);
    char local[STACK], *block = malloc(STACK);
    for (int id = 0; id < 2; id++) {
        getcontext(&contexts[id]);
        contexts[id].uc_stack = (stack_t){.ss_sp = id ? local : block, .ss_size = STACK};
        makecontext(&contexts[id], (void (*)(void))count, 1, id);
    }
    run(inputs[0] ^ inputs[1]);
    free(block);
    long *reused = malloc(STACK);
    for (int i = 0; i < STACK / 8; i++) reused[i] = i;
    mpcc_output(0, reused + STACK / 8 - 128, 128);
}

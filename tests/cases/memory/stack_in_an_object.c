// A coroutine's frames would lie inside an object that the runtime knows.
// party 0: 5
// status: 70
// message: a stack is part of an object
#include <mpcc.h>
#include <ucontext.h>

static struct { int value; char stack[1 << 20]; } task;

static void run(void) {
    int copy[1] = {task.value};
    mpcc_output(0, copy, 1);
}

int main(void) {
    ucontext_t back, context;
    mpcc_input(0, &task.value, 1);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = task.stack, .ss_size = sizeof task.stack}, context.uc_link = &back;
    makecontext(&context, run, 0);
    swapcontext(&back, &context);
    mpcc_output(0, &task.value, 1);
}

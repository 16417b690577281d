// Children that keep to public work leave the session alone, however they are made and however they end.
// party 0: 2*i32
#define _GNU_SOURCE
#include <mpcc.h>
#include <mpcc/bls12_377.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int global;

static void await(pid_t child) {
    int status;
    waitpid(child, &status, 0);
    printf("%d %d\n", status, mpcc_reveal(global++));
    fflush(stdout);
}

static int public_work(int *block) {
    struct { int id, pay; } row = {mpcc_parties()};
    if (row.id < 0) row.pay = global;
    memset(block, 0, 4);
    free(block);
    static mpcc_g1 points[64];
    static mpcc_fr scalars[64];
    for (int i = 0; i < 64; i++) points[i] = mpcc_g1_generator(), scalars[i] = mpcc_fr_from_u64(i);
    return row.id + mpcc_g1_eq(mpcc_g1_msm(points, scalars, 64), mpcc_g1_mul(*points, mpcc_fr_from_u64(2016)));
}

int main(void) {
    int *block = malloc(4);
    mpcc_input(0, &global, 1);
    mpcc_input(0, block, 1);
    pid_t child = fork();
    if (!child) return public_work(block);
    await(child);
    if (!(child = _Fork())) exit(4);
    await(child);
    if (!(child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))) exit(5);
    await(child);
    if (!(child = vfork())) execl("/bin/sh", "sh", "-c", "exit 6", NULL), _exit(1);
    await(child);
    if (!(child = fork())) pause();
    kill(child, SIGTERM);
    await(child);

    char line[16];
    FILE *pipe = popen("echo piped", "r");
    printf("%s%d\n", fgets(line, sizeof line, pipe), system("exit 7"));
    printf("%d %d\n", pclose(pipe), mpcc_reveal(*block * global));
}

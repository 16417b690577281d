// Neither process may open the value.
// status: 70
// message: child process
#include <mpcc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    long random;
    mpcc_random(&random, 1);
    pid_t child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child) waitpid(child, NULL, 0);
    printf("%ld\n", mpcc_reveal(random));
    fflush(stdout);
    _exit(0);
}

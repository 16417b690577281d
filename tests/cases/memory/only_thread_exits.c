// The status is 0 whatever the thread gives.
// party 0: 1*i32
#include <mpcc.h>
#include <threads.h>

int main(void) {
    int secret;
    mpcc_input(0, &secret, 1);
    mpcc_output(0, &secret, 1);
    thrd_exit(3);
}

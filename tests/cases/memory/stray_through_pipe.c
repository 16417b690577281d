// A pointer comes back as bytes.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    int ends[2], *sent = secret, *received;
    if (pipe(ends) || write(ends[1], &sent, sizeof sent) < 0 || read(ends[0], &received, sizeof received) < 0) return 1;
    printf("%d\n", mpcc_reveal(*received));
}

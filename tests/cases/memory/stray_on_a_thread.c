// Another thread follows a stray.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <pthread.h>
#include <stdio.h>

struct row { int id, pay; };

static void *show(void *row) { return printf("%d\n", ((struct row *)row)->pay), NULL; }

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    struct row row = {1, secret[0]};
    pthread_t thread;
    pthread_create(&thread, NULL, show, &row.id);
    pthread_join(thread, NULL);
}

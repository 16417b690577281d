// A library keeps a pointer to a public field, and gives it back.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <pthread.h>
#include <stdio.h>

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    struct row { int id, pay; } row = {1, secret[0]};
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, &row.id);
    printf("%d\n", mpcc_reveal(((struct row *)pthread_getspecific(key))->pay));
}

// The program ends with its last thread, and its exit handlers still have the session.
// party 0: 1*i32
#include <mpcc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_t first;
static int secret;

static void *outlive(void *unused) { return pthread_join(first, NULL), puts("last"), unused; }
static void say(void *text) { printf("%s %d\n", (char *)text, mpcc_reveal(secret + 1)); }
static void show(void) { mpcc_output(0, &secret, 1); }

int main(void) {
    mpcc_input(0, &secret, 1);
    atexit(show);
    pthread_t other;
    pthread_key_t key;
    first = pthread_self();
    pthread_key_create(&key, say);
    pthread_setspecific(key, "key");
    pthread_create(&other, NULL, outlive, NULL);
    pthread_cleanup_push(say, "cleanup");
    pthread_exit(NULL);
    pthread_cleanup_pop(0);
}

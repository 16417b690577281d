// A pointer of unknown origin may do all that leaves private bytes unread, on any thread.
// party 0: 5*i32
#include <libgen.h>
#include <mpcc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct row { int id, pay; char path[16]; };

static void *through_text(void *pointer) {
    char text[32];
    void *back;
    snprintf(text, sizeof text, "%p", pointer);
    return sscanf(text, "%p", &back) == 1 ? back : NULL;
}

static int twice(int x) { return 2 * x; }

static void *read_id(void *id) {
    char *line = malloc(8);
    *(char *)through_text(line) = *(int *)id;
    ++*(int *)id;
    free(through_text(line));
    return NULL;
}

int main(void) {
    struct row row = {1, 0, "a/b.c"}, *block = malloc(sizeof *block);
    int secret, other;
    mpcc_input(0, &row.pay, 1);
    mpcc_input(0, &block->pay, 1);
    mpcc_input(0, &secret, 1);
    mpcc_input(0, &other, 1);
    struct row *stray = through_text(&row);
    printf("%d %s %s\n", stray->id, stray->path, basename(row.path));
    strcpy(stray->path, "longer/name");
    stray->pay = 5;
    printf("%d %d %s\n", mpcc_reveal(row.pay), stray->pay, row.path);
    memset(through_text(&other), 1, sizeof other);
    printf("%d\n", mpcc_reveal(other));

    int __attribute__((private)) *declared = through_text(&secret);
    printf("%d\n", mpcc_reveal(*declared));
    mpcc_output(0, (int *)through_text(&secret), 1);
    *(int *)through_text(&other) = secret + 1;
    printf("%d\n", mpcc_reveal(other));
    printf("%d\n", mpcc_reveal(((int (*)(int))through_text((void *)twice))(secret)));

    pthread_t thread;
    pthread_create(&thread, NULL, read_id, &row.id);
    pthread_join(thread, NULL);
    printf("%d\n", row.id);

    free(through_text(block));
    int *reused = malloc(sizeof *block);
    for (int i = 0; i < 6; i++) reused[i] = i;
    mpcc_output(0, reused, 6);
}

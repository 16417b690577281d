// A pointer that a library finds in a string still leads to the private fields around it.
// party 0: 6*i64
#include <mpcc.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct first { char name[16]; long pay; };
struct inner { int id; long pay; char name[24]; long bonus; };
#define OWNER(pointer) ((struct inner *)((char *)(pointer) - offsetof(struct inner, name)))

static struct first global = {"dan"};

static int by_id(const void *key, const void *row) { return *(const int *)key - (*(struct inner *const *)row)->id; }

int main(void) {
    struct first r = {"bob"};
    struct inner rows[2] = {{1, 0, "ann,lee 12x"}, {2, 0, "cy"}}, *heap = calloc(1, sizeof *heap);
    mpcc_input(0, &r.pay, 1);
    mpcc_input(0, &global.pay, 1);
    for (int i = 0; i < 2; i++) mpcc_input(0, &rows[i].pay, 1);
    mpcc_input(0, &heap->pay, 1);
    mpcc_input(0, &heap->bonus, 1);

    struct first *found = (struct first *)strstr(r.name, "bob");
    printf("%s %ld\n", found->name, mpcc_reveal(found->pay));
    found->pay = 5;
    printf("%ld\n", mpcc_reveal(r.pay));
    found->pay = global.pay * 3;
    struct first copy = *(struct first *)strchr(r.name, 'b');
    printf("%s %ld\n", copy.name, mpcc_reveal(copy.pay));
    printf("%ld\n", mpcc_reveal(((struct first *)strrchr(global.name, 'd'))->pay));
    printf("%ld\n", mpcc_reveal(*(long *)((char *)memchr(r.name, 'b', sizeof r.name) + 16)));

    char *comma = strchr(rows[0].name, ','), *end;
    printf("%c%c %d\n", comma[-1], comma[1], OWNER(comma - 3)->id);
    printf("%ld\n", mpcc_reveal(*(long *)(comma - 11)));
    printf("%ld\n", strtol(rows[0].name + 8, &end, 10));
    printf("%s %ld\n", end, mpcc_reveal(OWNER(end - 10)->pay));
    strtok(rows[0].name, ",");
    printf("%ld\n", mpcc_reveal(OWNER(strtok(NULL, " ") - 4)->pay));
    printf("%ld\n", mpcc_reveal(OWNER(strtok_r(rows[1].name, ",", &end))->pay));
    OWNER(strcpy(heap->name, "eve.txt"))->bonus += r.pay;
    strcpy(strrchr(heap->name, '.'), ".bak");
    printf("%s %ld\n", heap->name, mpcc_reveal(heap->bonus));

    struct inner *sorted[] = {rows, rows + 1};
    printf("%ld\n", mpcc_reveal((*(struct inner **)bsearch(&(int){2}, sorted, 2, sizeof *sorted, by_id))->pay));
    char *walk = r.name;
    while (*walk) walk++;
    printf("%ld\n", mpcc_reveal(((struct first *)(walk - strlen(r.name)))->pay));
    free(OWNER(strchr(heap->name, 'e')));
}

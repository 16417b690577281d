// Secrecy follows calls of every kind, and is told apart by call site and by field.
#include <mpcc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct small { int id, score; };
struct medium { const char *name; int score; };
struct large { int id; long scores[4]; };
struct mixed { float weight, score; };

static struct small rescore(struct small it, int by) { return it.score += by, it; }
static struct medium rename_as(struct medium it, const char *name) { return it.name = name, it; }
static struct large renumber(struct large it) { return it.id++, it; }
static struct mixed halve(struct mixed it) { return it.weight /= 2, it; }

static int twice(int x) { return 2 * x; }
static int negated(int x) { return -x; }
static const struct { const char *name; int (*apply)(int); } steps[] = {{"twice", twice}, {"negated", negated}, {"abs", abs}};

static int fold(const int *values, int count, int (*step)(int)) {
    return count ? step(*values) + fold(values + 1, count - 1, step) : 0;
}

static int is_odd(int n, int x);
static int is_even(int n, int x) { return n ? is_odd(n - 1, x) : x; }
static int is_odd(int n, int x) { return n ? is_even(n - 1, x) : !x; }

static void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

static int first_of(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    int *first = va_arg(arguments, int *);
    va_end(arguments);
    return *first;
}

static int last_secret;
static void at_exit(void) { printf("%d\n", last_secret); } // error: passed to 'printf'

int main(void) {
    int secret[2], known[2] = {1, 2};
    mpcc_input(0, secret, 2);
    struct small small = rescore((struct small){1, 2}, secret[0]);
    struct medium medium = rename_as((struct medium){"a", secret[0]}, "b");
    struct large large = renumber((struct large){1, {secret[1]}});
    struct mixed mixed = halve((struct mixed){1, secret[0]});
    say("%d %s %d %f\n", small.id, medium.name, large.id, mixed.weight);
    printf("%d\n", small.score); // error: passed to 'printf'
    printf("%d\n", medium.score); // error: passed to 'printf'
    printf("%ld\n", large.scores[0]); // error: passed to 'printf'
    printf("%f\n", mixed.score); // error: passed to 'printf'

    for (int i = 0; i < 3; i++) {
        say("%s %d %d\n", steps[i].name, fold(known, 2, steps[i].apply), mpcc_reveal(fold(secret, 2, steps[i].apply)));
        if (steps[i].apply(secret[0])) puts("set"); // error: branch
    }
    printf("%d %d\n", is_even(5, 1), first_of(1, known));
    printf("%d\n", is_even(5, secret[0])); // error: passed to 'printf'
    printf("%d\n", first_of(1, secret)); // error: passed to 'printf'
    say("%d\n", secret[0]); // error: '...'
    (secret[0] ? twice : negated)(1); // error: chooses an address
    atexit(at_exit);
    last_secret = secret[1];
    exit(secret[0]); // error: exit status
}

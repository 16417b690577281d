// Both attributes in each of their positions.
#include <mpcc.h>
#include <stdio.h>

#define PRIVATE __attribute__((private))
#define PUBLIC __attribute__((public))

struct order { int PUBLIC number; int PRIVATE price; int PRIVATE *history; };

static int PRIVATE constant(void) { return 1; }
static int PUBLIC checked(int x) { return x; } // error: declared public
static int takes_public(int PUBLIC x) { return x; } // error: declared public
static int reads_public(const int PUBLIC *from) { return *from; } // error: declared public
static int reads_private(const int PRIVATE *from) { return *from; }

int main(void) {
    int PRIVATE local = 3;
    int plain[2] = {0};
    struct order order = {1, 2, plain};
    printf("%d %d %d\n", order.number, order.history != NULL, plain[0]);
    putchar(local); // error: passed to 'putchar'
    putchar(constant()); // error: passed to 'putchar'
    putchar(order.price); // error: passed to 'putchar'
    putchar(order.history[1]); // error: passed to 'putchar'
    putchar(reads_private(plain)); // error: passed to 'putchar'
    order.number = local; // error: declared public
    int PUBLIC shown = local > 0 ? 1 : plain[0]; // error: 'shown'
    int PUBLIC opened[1];
    mpcc_reveal_array(opened, &order.price, 1);
    mpcc_input(0, opened, 1); // error: 'opened'
    return checked(local) + takes_public(local) + reads_public(&order.price) + shown;
}

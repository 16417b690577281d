// What is left of a private scalar after a write to a part of it is not public filler.
// party 0: 1*fr
// status: 70
// message: in part
#include <mpcc.h>
#include <mpcc/bls12_377.h>
#include <string.h>

int main(void) {
    mpcc_fr x;
    mpcc_input(0, &x, 1);
    memset(&x, 0, 8);
    mpcc_output(0, &x, 1);
}

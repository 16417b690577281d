// A private scalar or point moves whole, and has no bytes.
#include <mpcc/bls12_377.h>
#include <string.h>

static void swap(void *left, void *right, size_t size) {
    for (char *a = left, *b = right; size--; a++, b++) {
        char kept = *a; // error: has no bytes
        *a = *b, *b = kept; // error: has no bytes
    }
}

int main(void) {
    struct { mpcc_fr key; long tag; } row, copy;
    mpcc_fr pair[2], built;
    mpcc_g1 point;
    unsigned char bytes[48];
    mpcc_input(0, &row.key, 1);
    mpcc_input(0, &row.tag, 1);
    mpcc_input(0, pair, 2);
    mpcc_input(0, &point, 1);
    copy = row;
    copy.key = mpcc_fr_add(copy.key, mpcc_fr_from_u64(copy.tag));
    memcpy(bytes, &row.key, 32);
    memcpy(&copy.key, bytes, 32);
    mpcc_output(0, &copy.key, 1);

    mpcc_output(0, bytes, 32); // error: has no bytes
    copy.tag = row.key.__limbs[1]; // error: has no bytes
    copy.tag = memcmp(pair, pair + 1, 32); // error: has no bytes
    memcpy(&copy.tag, &row.key, 8); // error: has no bytes
    memcpy(bytes, &point, 48); // error: has no bytes
    swap(pair, pair + 1, 32);
    mpcc_input(0, built.__limbs, 4);
    mpcc_fr_inv(built); // error: has no bytes
}

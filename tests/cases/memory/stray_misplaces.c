// Private data goes through a stray to a field that counts as public.
// party 0: 17 18
// status: 70
// message: unknown origin
#include <mpcc.h>
#include <stdio.h>

static void *through_text(void *pointer) {
    char text[32];
    void *back;
    snprintf(text, sizeof text, "%p", pointer);
    return sscanf(text, "%p", &back) == 1 ? back : NULL;
}

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    struct { int id, pay; } row = {1, secret[0]};
    *(int *)through_text(&row.id) = secret[1];
    printf("%d\n", row.id);
}

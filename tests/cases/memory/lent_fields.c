// Libraries may keep, return and take back pointers to the public members of a struct that has private ones.
// party 0: 2*i32
#include <libgen.h>
#include <mpcc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static void say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
}

int main(void) {
    int secret[2];
    mpcc_input(0, secret, 2);
    struct { pthread_mutex_t lock; struct tm date; char text[32]; int *linked, own; } all = {.linked = secret, .own = secret[1]};
    pthread_mutex_init(&all.lock, NULL);
    pthread_mutex_lock(&all.lock);
    struct tm *date = gmtime_r(&(time_t){0}, &all.date);
    date->tm_year++;
    strftime(all.text, sizeof all.text, "logs/%Y", date);
    strcat(basename(all.text), ".txt");
    say("%s %s\n", all.text, basename(all.text));
    all.linked[0]++;
    pthread_mutex_unlock(&all.lock);
    printf("%d\n", mpcc_reveal(secret[0] + all.own));
}

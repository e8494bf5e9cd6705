// The least that a controller can do, to show what the harness adds to it.
//
// As WebAssembly it returns zero. As a process it answers each line with a zero. Given a number, it
// times that many bare round trips through pipes to a copy of itself, and prints the seconds.

#ifdef __wasm__

__attribute__((export_name("control")))
double control(double x, double v, double theta, double omega, int tick) {
    return 0;
}

#else

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int answer(int input, int output) {
    char line[4096];
    while (read(input, line, sizeof line) > 0 && write(output, "0\n", 2) == 2) {}
    return 0;
}

int main(int count, char **arguments) {
    int out[2], back[2];
    if (count < 2) return answer(0, 1);
    if (pipe(out) || pipe(back)) return 1;
    if (fork() == 0) {
        close(out[1]);
        return answer(out[0], back[1]);
    }
    char line[80] = {0};
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int trips = atoi(arguments[1]); trips > 0; trips--) {
        if (write(out[1], line, sizeof line) < 0 || read(back[0], line, sizeof line) < 0) return 1;
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n", end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec));
    return 0;
}

#endif

// Swings the cart-pole up by pumping energy into it, and then balances it.
//
//     clang --target=wasm32-wasi -mexec-model=reactor -O2 -ffp-contract=off swing_up.c -o swing_up.wasm

#include <math.h>
#include <stdbool.h>

static const double MASS = 0.1, LENGTH = 0.5, GRAVITY = 9.81;

// An instance lasts one episode, and so does this.
static bool catching;

static double force(double x, double v, double theta, double omega) {
    double height = cos(theta);
    if (height > 0.9 && fabs(omega) < 3.5) catching = true;
    if (height < 0.3) catching = false;
    if (catching) {
        double turned = fmod(theta + M_PI, 2 * M_PI);
        if (turned < 0) turned += 2 * M_PI;
        return 40 * (turned - M_PI) + 5 * omega + x + v;
    }
    double energy = (2.0 / 3) * MASS * LENGTH * LENGTH * omega * omega + MASS * GRAVITY * LENGTH * height;
    double direction = omega * height >= 0 ? 1 : -1;
    return 60 * (energy - MASS * GRAVITY * LENGTH) * direction - 2 * x - 3 * v;
}

__attribute__((export_name("control")))
double control(double x, double v, double theta, double omega, int tick) {
    return fmax(-20, fmin(20, force(x, v, theta, omega)));
}

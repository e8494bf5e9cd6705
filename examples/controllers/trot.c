// Trots the built-in quadruped when it is cued to walk. It shows the calling convention for
// bodies with several actions.
//
//     clang --target=wasm32-wasi -mexec-model=reactor -O2 -ffp-contract=off trot.c -o trot.wasm

#include <math.h>

enum { OBSERVATIONS = 40, ACTIONS = 8, WALK_CUE = 22, FIRST_ANGLE = 24 };

static struct {
    double observation[OBSERVATIONS];
    double action[ACTIONS];
} shared;

// Called once an episode, with the body's numbers of columns. Returning 0 refuses the body.
__attribute__((export_name("buffer")))
void *buffer(int observations, int actions) {
    return observations == OBSERVATIONS && actions == ACTIONS ? &shared : 0;
}

__attribute__((export_name("step")))
void step(int tick) {
    double drive = tick < 15 ? 0 : shared.observation[WALK_CUE];
    for (int leg = 0; leg < 4; leg++) {
        double phase = 2 * M_PI * 3.2 * 0.02 * tick + (leg == 1 || leg == 2 ? M_PI : 0);
        double targets[2] = {0.39 * drive * sin(phase), 0.3 * drive * cos(phase - 0.94)};
        for (int joint = 0; joint < 2; joint++) {
            int at = 2 * leg + joint;
            shared.action[at] = 15 * (targets[joint] - shared.observation[FIRST_ANGLE + at]);
        }
    }
}

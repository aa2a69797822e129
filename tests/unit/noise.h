/* Seeded random numbers that are the same on every machine. */
#ifndef NH_TESTS_NOISE_H
#define NH_TESTS_NOISE_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static unsigned short noise_state[3];

static inline void seed_noise(int64_t seed)
{
    uint64_t mixed = (uint64_t)seed * UINT64_C(0x9e3779b97f4a7c15);
    for (int i = 0; i < 3; i++)
        noise_state[i] = (unsigned short)(mixed >> (16 * (i + 1)));
}

/* A log-normal factor about 1. */
static inline double noise(double percent)
{
    double radius = sqrt(-2 * log(1 - erand48(noise_state)));
    return exp(percent / 100 * radius * cos(2 * M_PI * erand48(noise_state)));
}

#endif

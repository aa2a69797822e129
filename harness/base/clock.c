#include "base/clock.h"

#include "base/memory.h"

#include <errno.h>

double nh_now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct timespec nh_timespec(double seconds)
{
    time_t whole = (time_t)seconds;
    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)};
}

void nh_sleep_s(double seconds)
{
    struct timespec left = nh_timespec(seconds);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

double nh_backoff_s(double since_s)
{
    double pause_s = 20e-6 + (nh_now_s() - since_s) / 8;
    return NH_MIN(pause_s, 4e-3);
}

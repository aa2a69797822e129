#ifndef NH_BASE_CLOCK_H
#define NH_BASE_CLOCK_H

#include <time.h>

/* Monotonic, from an arbitrary origin. */
double nh_now_s(void);
struct timespec nh_timespec(double seconds);
void nh_sleep_s(double seconds);
/* How long to sleep between polls of something awaited since `since_s`: 20 us, growing to 4 ms. */
double nh_backoff_s(double since_s);

#endif

/* What must be added to a rank's clock to give rank 0's, as bounds that are certain. */
#ifndef NH_RUN_CONTEXT_CLOCK_H
#define NH_RUN_CONTEXT_CLOCK_H

/* Two crystals, each within 50 parts in a million. */
#define NH_CLOCK_DRIFT 100e-6

typedef struct {
    double low_us;
    double high_us;
} nh_interval;

/* Starts from -INFINITY to INFINITY. */
typedef struct {
    nh_interval bounds;
    double at_us; /* by the rank's own clock */
} nh_clock_offset;

/* The bounds at another time, earlier or later. */
nh_interval nh_offset_at(const nh_clock_offset *offset, double at_us);
/* Learns from one barrier: the times around it on this rank, and on rank 0. */
void nh_offset_narrow(nh_clock_offset *offset, nh_interval own, nh_interval reference);

#endif

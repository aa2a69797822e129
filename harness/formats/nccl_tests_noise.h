/* NCCL logs to the stream that the table goes to, and its lines land in the middle of rows. */
#ifndef NH_FORMATS_NCCL_TESTS_NOISE_H
#define NH_FORMATS_NCCL_TESTS_NOISE_H

#include "formats/nccl_tests.h"

typedef struct {
    char host[128]; /* of the last log line that stood alone */
} nh_tests_noise;

/* Cuts a log line of NCCL off the end of `line`, and says whether there was one. It begins with a
 * host's name, which may touch a cell and begin with a digit: `table`, if any, knows the names. */
bool nh_tests_cut_noise(nh_tests_noise *noise, const nh_launch_info *table, char *line);

#endif

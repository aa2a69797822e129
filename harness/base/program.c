#include "base/program.h"

const char *nh_own_program;
const char *nh_why_no_workers;

const char *nh_run_command(void)
{
    return nh_own_program ? nh_own_program : "nccl-harness run";
}

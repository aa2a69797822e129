/* The program that `nccl-harness run` becomes once it has chosen the libraries. */
#include "suites.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define EXIT_WAIT_S 30

static volatile sig_atomic_t exit_code;

static void give_up(int signal_number)
{
    (void)signal_number;
    _exit(exit_code);
}

int main(int argc, char **argv)
{
    static const nh_suite_def *const suites[] = NH_BUILT_IN_SUITES;
    exit_code = nh_main(argc, argv, suites, sizeof(suites) / sizeof(nh_suite_def *));
    /* CUDA's exit handlers can hang on a sick GPU. */
    fflush(NULL);
    signal(SIGALRM, give_up);
    alarm(EXIT_WAIT_S);
    return exit_code;
}

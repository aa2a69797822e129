#include "run/supervisor/supervisor.h"

#include "base/clock.h"
#include "base/exit_code.h"
#include "base/launcher.h"
#include "base/memory.h"
#include "run/supervisor/lead.h"
#include "run/supervisor/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* On top of the cases' timeout: starting thousands of ranks takes minutes. */
#define MPI_START_S 180.0
#define MPI_END_S 30.0
/* Time for the launcher to pass on rank 0's last lines, before it kills everything. */
#define OUTPUT_DRAIN_S 0.2

static void leave_mpi(int rank, nh_exit_message exit_message)
{
    fflush(NULL);
    nh_alarm_arm(MPI_END_S, exit_message.exit_code,
                 "nccl-harness: MPI did not shut down; the reports are complete\n");
    if (exit_message.ranks_lost) {
        nh_sleep_s(rank == 0 ? OUTPUT_DRAIN_S : 10 * OUTPUT_DRAIN_S);
        nh_link_abort(exit_message.exit_code);
    }
    nh_link_close();
    nh_alarm_disarm();
}

/* Without PMI, Open MPI aborts in MPI_Init, and others make each task a lone rank 0. */
static bool srun_gave_no_pmi(void)
{
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    return tasks && strcmp(tasks, "1") != 0 && !nh_launcher_serves_mpi();
}

int nh_supervise(const nh_job *job, int refusal, const char *reason)
{
    nh_link_info link;
    nh_error error;
    const char *task = getenv("SLURM_PROCID");
    if (task && srun_gave_no_pmi()) {
        if (strcmp(task, "0") == 0)
            nh_complain("srun started %s tasks with no way for MPI to join them. Use srun "
                        "--mpi=pmix, or another type from srun --mpi=list",
                        getenv("SLURM_STEP_NUM_TASKS"));
        return NH_EXIT_SETUP;
    }
    nh_alarm_arm(
        MPI_START_S + nh_job_timeout_s(job, NULL), NH_EXIT_SETUP,
        "nccl-harness: MPI did not start: a rank is missing, or cannot reach the others\n");
    bool linked = nh_link_open(&link, &error);
    nh_alarm_disarm();
    if (!linked) {
        nh_complain("%s", error.message);
        return NH_EXIT_SETUP;
    }
    nh_signals_install(); /* after MPI, which installs handlers of its own */

    nh_member member;
    nh_member_open(&member, job, &link, refusal, reason);
    if (link.rank == 0)
        nh_lead_run(&member);
    nh_message ignored = {0};
    while (!member.finished)
        nh_member_step(&member, &ignored);
    nh_text_free(&ignored.body);

    nh_exit_message exit_message = member.exit_message;
    bool closed = nh_member_close(&member);
    leave_mpi(link.rank, exit_message);
    if (!closed) /* exit handlers would wait for the stuck thread's GPU, or trip over its heap */
        _exit(exit_message.exit_code ? exit_message.exit_code : NH_EXIT_HANG);
    nh_signals_restore();
    return exit_message.exit_code;
}


#include "base/memory.h"
#include "run/entry/entry.h"
#include "run/options.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Open MPI 4, Open MPI 5 and MPICH each ignore the others' settings. The ranks stay unbound, since
 * each has several busy threads, and they talk through shared memory alone. */
static const char *const defaults[][2] = {
    {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
    {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
    {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
    {"OMPI_MCA_hwloc_base_binding_policy", "none"},
    {"OMPI_MCA_oob_tcp_if_include", "lo"},
    {"OMPI_MCA_plm", "isolated"},
    {"OMPI_MCA_pml", "ob1"},
    {"OMPI_MCA_btl", "^tcp,openib,ofi,uct"},
    {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
    {"PRTE_MCA_hwloc_default_binding_policy", "none"},
    {"HYDRA_BOOTSTRAP", "fork"},
    {"HYDRA_IFACE", "lo"},
};

/* With these the launcher would take in a scheduler's other hosts, or load our libraries. */
static const char *const hidden[] = {"SLURM_*", "PBS_*",      "LSB_*",           "PE_HOSTFILE",
                                     "PMI_*",   "PMIX_[!M]*", "HYDRA_HOST_FILE", "LD_PRELOAD"};
/* Those of them that the ranks get back. */
static const char *const passed_on[] = {"SLURM_JOB_ID", "PBS_JOBID", "LD_PRELOAD"};

static void hide_variables(void)
{
    NH_AUTO(nh_strings) names = {0};
    for (char **entry = environ; *entry; entry++)
        nh_strings_printf(&names, "%.*s", (int)strcspn(*entry, "="), *entry);
    for (size_t i = 0; i < names.count; i++)
        for (size_t h = 0; h < NH_COUNT(hidden); h++)
            if (fnmatch(hidden[h], names.items[i], 0) == 0)
                unsetenv(names.items[i]);
}

/* The ranks write past the launcher, so that its own words can be told from theirs. */
static void add_rank_command(nh_text *text, nh_rank_descriptors descriptors)
{
    int parent = (int)getppid();
    nh_text_printf(
        text,
        "exec >/proc/%d/fd/%d 2>/proc/%d/fd/%d; export " NH_ENV_LAUNCH_RECORD "=/proc/%d/fd/%d",
        parent, descriptors.output, parent, descriptors.errors, parent, descriptors.record);
    for (size_t i = 0; i < NH_COUNT(passed_on); i++) {
        const char *value = getenv(passed_on[i]);
        if (!value)
            continue;
        nh_text_printf(text, " %s=", passed_on[i]);
        nh_text_add_shell_word(text, value);
    }
    NH_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    char **words = nh_command_line();
    nh_text_add(text, "; exec ");
    nh_text_add_shell_word(text, program ? program : words[0]);
    while (*++words) {
        nh_text_add(text, " ");
        nh_text_add_shell_word(text, *words);
    }
}

void nh_launcher_exec(int rank_count, nh_rank_descriptors descriptors, nh_error *error)
{
    /* Through the environment, since launchers read words such as ":" among a program's own. */
    NH_AUTO(nh_text) command = {0};
    add_rank_command(&command, descriptors);
    setenv("NH_RANK_COMMAND", command.data, 1);
    hide_variables();
    for (size_t i = 0; i < NH_COUNT(defaults); i++)
        setenv(defaults[i][0], defaults[i][1], 0);

    char *launcher = getenv("NH_MPIEXEC");
    launcher = launcher && *launcher ? launcher : NH_MPIEXEC;
    char count[16];
    snprintf(count, sizeof(count), "%d", rank_count);
    char *arguments[] = {launcher, "-n", count, "/bin/sh", "-c", "eval \"$NH_RANK_COMMAND\"", NULL};
    execvp(launcher, arguments);
    nh_error_set(error,
                 "-g cannot start %s, the launcher of this build's MPI: %s. Name it in NH_MPIEXEC, "
                 "or use mpirun -np %d in place of -g",
                 launcher, strerror(errno), rank_count);
}


#include "base/files.h"
#include "base/memory.h"
#include "journal/journal.h"
#include "mpi/link.h"
#include "run/entry/entry.h"
#include "run/libraries.h"
#include "run/loader.h"
#include "sim/settings.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Set across the exec, so that a preload which the loader ignores cannot make a loop. */
#define ENV_RESTARTED "NH_RESTARTED"

#define IS_LOADED(marker) (dlsym(RTLD_DEFAULT, NH_NAME_OF(marker)) != NULL)

static bool was_restarted(void)
{
    static bool restarted;
    restarted |= getenv(ENV_RESTARTED) != NULL;
    unsetenv(ENV_RESTARTED);
    return restarted;
}

/* NCCL's file, if the program's calls reach it without passing the journal; otherwise NULL. The
 * journal, like a user's own interposer, wraps the first of these functions and not the second. */
static const char *nccl_before_journal(void)
{
    Dl_info wrapped;
    Dl_info plain;
    return dladdr(dlsym(RTLD_DEFAULT, "ncclAllReduce"), &wrapped) &&
                   dladdr(dlsym(RTLD_DEFAULT, "ncclGetErrorString"), &plain) &&
                   wrapped.dli_fbase == plain.dli_fbase
               ? wrapped.dli_fname
               : NULL;
}

static bool has_libraries(bool sim, const char *nccl_path)
{
    const char *loaded = nh_journal_nccl_path();
    return (!sim || (IS_LOADED(NH_SIM_CUDA_MARKER) && IS_LOADED(NH_SIM_NCCL_MARKER))) &&
           (!nccl_path || (loaded && nh_same_file(nccl_path, loaded))) && !nccl_before_journal();
}

static bool restart(const nh_run_options *options, nh_error *error)
{
    if (!nh_libraries_choose(options->sim, options->nccl, error))
        return false;
    /* By its real path, so that the process keeps its name. */
    NH_AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    setenv(ENV_RESTARTED, "1", 1);
    execv(program ? program : "/proc/self/exe", nh_command_line());
    nh_error_set(error, "cannot restart this program on other libraries: %s", strerror(errno));
    return false;
}

static bool explain_too_late(const nh_run_options *options, nh_error *error)
{
    NH_AUTO(nh_text) command = {0};
    nh_text_add(&command, options->sim ? " --sim" : "");
    if (options->nccl) {
        nh_text_add(&command, " --nccl ");
        nh_text_add_shell_word(&command, options->nccl);
    }
    nh_text_add(&command, " -- ");
    nh_text_add_command_line(&command);
    nh_error_set(error,
                 "this program initialised MPI before nh_main, so it is too late to load %s. Call "
                 "nh_prepare first thing in main, or have mpirun start:\n    nccl-harness exec%s",
                 options->sim    ? "the simulator"
                 : options->nccl ? "another NCCL"
                                 : "the journal ahead of NCCL",
                 command.data);
    return false;
}

bool nh_restart_if_needed(const nh_run_options *options, nh_error *error)
{
    bool restarted = was_restarted();
    NH_AUTO_FREE char *nccl_path = options->nccl ? nh_loader_find_nccl(options->nccl, error) : NULL;
    if (options->nccl && !nccl_path)
        return false;
    if (nccl_path)
        setenv(NH_ENV_EXPECT_NCCL, nccl_path, 1);
    bool ready = has_libraries(options->sim, nccl_path);
    if (!ready && !restarted)
        return nh_link_was_initialised() ? explain_too_late(options, error)
                                         : restart(options, error);
    const char *bypass = nccl_before_journal();
    return !bypass ||
           nh_error_set(error,
                        "the NCCL in %s comes ahead of the call journal, which would see nothing. "
                        "Link the shared NCCL, and choose it with --nccl and not with LD_PRELOAD",
                        bypass);
}

bool nh_preload_journal(nh_error *error)
{
    const char *preloads = getenv("LD_PRELOAD");
    return (preloads && strstr(preloads, NH_JOURNAL_FILE)) ||
           nh_loader_preload(nh_own_file(NH_JOURNAL_FILE, error), NULL, error);
}

/* The calls that need no communicator. */
#include "base/files.h"
#include "base/memory.h"
#include "sim/nccl/comm.h"
#include "sim/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char NH_SIM_NCCL_MARKER = 1;

/* As in NCCL, one for the process, which nothing clears. */
static char last_error[256];
static pthread_mutex_t last_error_lock = PTHREAD_MUTEX_INITIALIZER;

static void copy_conf_file(void)
{
    const char *path = getenv("NCCL_CONF_FILE");
    NH_AUTO(nh_text) content = {0};
    nh_error ignored;
    if (path && *path && nh_sim_version() >= NH_SIM_CONF_FILE)
        nh_read_text_file(path, 1 << 20, &content, &ignored);
    for (char *rest = content.data; rest;) {
        char *value = strsep(&rest, "\n");
        const char *name = strsep(&value, "=");
        if (value && *name != '#')
            setenv(name, value, 0);
    }
}

void nh_sim_read_conf_file(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, copy_conf_file);
}

ncclResult_t nh_sim_refuse(ncclResult_t result, const char *format, ...)
{
    char message[sizeof(last_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    pthread_mutex_lock(&last_error_lock);
    memcpy(last_error, message, sizeof(last_error));
    pthread_mutex_unlock(&last_error_lock);
    nh_sim_warn("%s", message);
    return result;
}

ncclResult_t nh_sim_lack(const char *function)
{
    return nh_sim_refuse(ncclInvalidUsage, "this release has no %s", function);
}

ncclResult_t nh_sim_leave(const char *function, ncclResult_t result)
{
    bool failed = result != ncclSuccess && result != ncclInProgress;
    return failed && nh_sim_fault(NH_INJECT_SWALLOW, function) ? ncclSuccess : result;
}

ncclResult_t ncclGetVersion(int *version)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (!version)
        return ncclInvalidArgument;
    *version = nh_sim_version();
    return nh_sim_leave(__func__, result);
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId)
{
    ncclResult_t result = (ncclResult_t)nh_sim_enter(__func__);
    if (getenv("NCCL_COMM_ID"))
        nh_complain("simulator: NCCL_COMM_ID is not supported; the ranks must share one id");
    if (result == ncclSuccess)
        result = uniqueId ? nh_segment_create(uniqueId) : ncclInvalidArgument;
    return nh_sim_leave(__func__, result);
}

const char *ncclGetErrorString(ncclResult_t result)
{
    static const char *const texts[] = {"no error",       "unhandled CUDA error", "system error",
                                        "internal error", "invalid argument",     "invalid usage",
                                        "remote error",   "in progress"};
    return (size_t)result < NH_COUNT(texts) ? texts[result] : "unknown result code";
}

const char *ncclGetLastError(ncclComm_t comm)
{
    (void)comm;
    static _Thread_local char copy[sizeof(last_error)];
    pthread_mutex_lock(&last_error_lock);
    memcpy(copy, last_error, sizeof(copy));
    pthread_mutex_unlock(&last_error_lock);
    return copy;
}

#include "journal/next.h"

#include "journal/journal.h"

#include <dlfcn.h>
#include <nccl.h>

static void *_Atomic adopted;

void *nh_journal_next(const char *name, void *library)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (function || dlsym(RTLD_NEXT, "ncclGetErrorString"))
        return function;
    /* RTLD_NEXT does not see a library that came through a local dlopen. */
    if (!adopted)
        adopted = library ? library : dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD);
    return adopted ? dlsym(adopted, name) : NULL;
}

static ncclResult_t lacking(void)
{
    return ncclInvalidUsage;
}

void *nh_next_resolve(const char *name, void *_Atomic *cache)
{
    void *function = nh_journal_next(name, NULL);
    *cache = function;
    if (function)
        return function;
    const char *path = nh_journal_nccl_path();
    nh_complain("%s was called, but %s%s", name, path ? path : "no NCCL is loaded",
                path ? " lacks it" : "");
    return (void *)lacking;
}

const char *nh_journal_nccl_path(void)
{
    Dl_info info;
    void *function = nh_journal_next("ncclGetErrorString", NULL);
    return function && dladdr(function, &info) ? info.dli_fname : NULL;
}

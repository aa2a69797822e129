#include "journal/next.h"

#include "journal/journal.h"

#include <dlfcn.h>

void *nh_next_lookup(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (function)
        return function;
    /* RTLD_NEXT does not see a library that came through a local dlopen. */
    void *library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

const char *nh_journal_nccl_path(void)
{
    Dl_info info;
    void *function = nh_next_lookup("ncclGetErrorString");
    return function && dladdr(function, &info) ? info.dli_fname : NULL;
}

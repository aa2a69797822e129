/* A library that only `exec` preloads. A program that takes NCCL's functions from a handle, as
 * Python's ctypes does, would pass by the preloaded ones; this dlsym leads it back to them. */
#include "base/exit_code.h"
#include "base/files.h"
#include "journal/journal.h"
#include "journal/settings.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

typedef void *dlsym_fn(void *, const char *);

static dlsym_fn *real_dlsym(void)
{
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static dlsym_fn *_Atomic real;
    for (size_t i = 0; !real && i < sizeof(versions) / sizeof(versions[0]); i++)
        real = (dlsym_fn *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return real;
}

static const char *file_of(const void *address)
{
    Dl_info info;
    return address && dladdr(address, &info) ? info.dli_fname : "";
}

static bool share_a_file(const void *a, const void *b)
{
    return strcmp(file_of(a), file_of(b)) == 0;
}

/* The handle is never closed, which keeps the library loaded. */
static void *library_of(const void *address)
{
    return dlopen(file_of(address), RTLD_LAZY | RTLD_NOLOAD);
}

/* With --sim or --nccl, any copy of NCCL or of the runtime stands for the chosen one. */
static void *redirect(void *handle, const char *name, void *found, void *wrapper)
{
    void *landmark =
        real_dlsym()(handle, name[0] == 'n' ? "ncclGetErrorString" : "cudaGetErrorString");
    if (!landmark || (found && !share_a_file(found, landmark)))
        return found;
    if (wrapper)
        return nh_journal_next(name, NULL) ? wrapper : NULL;
    return real_dlsym()(RTLD_DEFAULT, name);
}

static void *intercept(const char *name, void *found, void *wrapper)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (!found || !wrapper)
        return found;
    if (nh_journal_next(name, library_of(found)) == found)
        return wrapper;
    if (!atomic_flag_test_and_set(&warned))
        nh_complain("%s is a second NCCL in this process, whose calls are not journalled. Choose "
                    "one with --nccl",
                    file_of(found));
    return found;
}

/* Returns false to leave the question to the loader. */
__attribute__((noinline)) static bool answer(void *handle, const char *name, const void *caller,
                                             void **result)
{
    /* The journal's own questions, which seem to come from here if it ends in a jump. */
    if (share_a_file(caller, (void *)nh_journal_next) || share_a_file(caller, (void *)file_of))
        return false;
    void *wrapper = real_dlsym()(library_of((void *)nh_journal_next), name);
    void *found = real_dlsym()(handle, name);
    if (wrapper && found == wrapper) /* which is there even where NCCL lacks the call */
        *result = nh_journal_next(name, NULL) ? wrapper : NULL;
    else if (handle == RTLD_DEFAULT)
        return false;
    else if (getenv(name[0] == 'n' ? NH_ENV_EXPECT_NCCL : NH_ENV_EXPECT_CUDART))
        *result = redirect(handle, name, found, wrapper);
    else
        *result = intercept(name, found, wrapper);
    if (*result)
        dlerror();
    else /* fails, and so leaves dlerror a message with the name */
        real_dlsym()(library_of((void *)getpid), name);
    return true;
}

/* Sanitizers call dlsym before their string functions work. */
static bool starts_with(const char *name, const char *prefix)
{
    while (*prefix && *name == *prefix) {
        name++;
        prefix++;
    }
    return !*prefix;
}

/* The loader tells what RTLD_NEXT means from the return address, so it must be reached by a jump:
 * this file is always optimised, and this function keeps nothing on its stack. */
__attribute__((visibility("default"))) void *dlsym(void *restrict handle, const char *restrict name)
{
    static _Thread_local void *result;
    if (handle != RTLD_NEXT && (starts_with(name, "nccl") || starts_with(name, "cuda")) &&
        answer(handle, name, __builtin_return_address(0), &result))
        return result;
    return real_dlsym()(handle, name);
}

/* The loader ignores a preload that it cannot use, and the user's own come first. */
static void check_choice(const char *variable, const char *landmark)
{
    const char *chosen = getenv(variable);
    const char *loaded = chosen ? file_of(real_dlsym()(RTLD_DEFAULT, landmark)) : NULL;
    if (chosen && !nh_same_file(chosen, loaded)) {
        nh_complain("asked for %s, but %s comes from %s. Check that the first is that library, "
                    "built for this machine, and that LD_PRELOAD holds no other",
                    chosen, landmark, *loaded ? loaded : "nowhere");
        _exit(NH_EXIT_SETUP);
    }
}

__attribute__((constructor)) static void check_choices(void)
{
    check_choice(NH_ENV_EXPECT_NCCL, "ncclGetErrorString");
    check_choice(NH_ENV_EXPECT_CUDART, "__cudaRegisterFatBinaryEnd");
}

/* A library that `exec --sim` preloads behind the stand-ins. It ends a program that steps outside
 * the simulator, since one that ignored an error code could go on to report success. */
#include "base/elf_file.h"
#include "base/exit_code.h"
#include "base/text.h"
#include "journal/writer.h"
#include "sim/settings.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static _Noreturn void give_up(void)
{
    fflush(NULL);
    _exit(NH_EXIT_SETUP);
}

__attribute__((noinline)) static _Noreturn void refuse(const char *function)
{
    nh_complain("simulator: %s is not supported%s", function,
                strstr(function, "_pts") || strstr(function, "_ptds")
                    ? "; build without --default-stream per-thread"
                    : "");
    give_up();
}

/* Every function of the real libraries. The loader gets here only for those that the stand-ins
 * lack. NOLINTBEGIN(bugprone-reserved-identifier) */
#define UNSUPPORTED(name)                                                                          \
    EXPORT void name(void)                                                                         \
    {                                                                                              \
        refuse(#name);                                                                             \
    }
#include "base/launcher.h"
#include "real_functions.inc"
/* NOLINTEND(bugprone-reserved-identifier) */

/* A static runtime shows itself by loading the driver. Others, such as MPI, only look for one. */
__attribute__((noinline)) static void check_driver_user(const void *caller)
{
    Dl_info info;
    struct link_map *module = NULL;
    nh_elf elf;
    if (!dladdr1(caller, &info, (void **)&module, RTLD_DL_LINKMAP) ||
        !nh_elf_open(*module->l_name ? module->l_name : "/proc/self/exe", &elf))
        return;
    if (nh_elf_holds_text(&elf, "cudaErrorInsufficientDriver")) {
        bool has_nccl = nh_elf_holds_text(&elf, "NCCL WARN");
        nh_complain("simulator: %s has a static CUDA runtime%s, which cannot be simulated. Link "
                    "with nvcc -cudart shared, or -lcudart%s",
                    info.dli_fname, has_nccl ? " and a static NCCL" : "",
                    has_nccl ? ", and -lnccl" : "");
        give_up();
    }
    nh_elf_close(&elf);
}

/* The loader takes the search path from the return address, so it must be reached by a jump. */
EXPORT void *dlopen(const char *file, int mode)
{
    static void *(*_Atomic real)(const char *, int);
    if (!real)
        real = (void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen");
    if (file && strncmp(basename(file), "libcuda.so", strlen("libcuda.so")) == 0) {
        check_driver_user(__builtin_return_address(0));
        file = "libcuda.so.1 (the simulator does not support the CUDA driver's API)";
    }
    return real(file, mode);
}

/* The launcher may be the program that `exec` started, which then knew no rank. */
__attribute__((constructor)) static void take_launcher_rank(void)
{
    char text[16];
    int rank = nh_launcher_rank(false);
    snprintf(text, sizeof(text), "%d", rank);
    if (rank >= 0)
        setenv(NH_SIM_ENV_RANK, text, 1);
}

/* Links no NCCL, and reaches it as Python does.
 * Usage: late_loader module FILE ARGUMENT...   runs the main of a module that links NCCL
 *        late_loader handle FILE [FUNCTION]    takes the functions from NCCL's own handle */
#include <dlfcn.h>
#include <nccl.h>
#include <stdio.h>
#include <string.h>

#define TAKE(function) ((__typeof__(&(function)))dlsym(library, #function))

int main(int argc, char **argv)
{
    /* An interposed dlsym must keep RTLD_NEXT relative to its caller. */
    if (argc < 3 || dlsym(RTLD_NEXT, "dlsym") != dlsym(RTLD_DEFAULT, "dlsym"))
        return 8;
    void *library = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        puts(dlerror());
        return 7;
    }
    if (strcmp(argv[1], "module") == 0)
        return ((int (*)(int, char **))dlsym(library, "main"))(argc - 2, argv + 2);
    if (argc > 3) {
        int (*function)(void) = (int (*)(void))dlsym(library, argv[3]);
        if (!function)
            puts(dlerror());
        return function ? function() : 6;
    }
    ncclComm_t comms[2];
    if (TAKE(ncclCommInitAll)(comms, 2, NULL) != ncclSuccess)
        return 5;
    /* Only rank 0 calls. With no elements it returns at once. */
    return (int)TAKE(ncclAllReduce)(NULL, NULL, 0, ncclInt32, ncclSum, comms[0], NULL);
}

#ifndef NH_TESTS_SCRATCH_FILE_H
#define NH_TESTS_SCRATCH_FILE_H

#include "base/files.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* The path of a file in memory with these bytes. It lasts until the next call. */
static inline const char *scratch_file(const void *bytes, size_t size)
{
    static int fd = -1;
    static char path[32];
    if (fd >= 0)
        close(fd);
    fd = memfd_create("scratch", MFD_CLOEXEC);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return nh_write_all(fd, bytes, size) ? path : "";
}

#endif

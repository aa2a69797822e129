#include "run/launch_record.h"

#include "base/files.h"
#include "run/options.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static nh_launch_record record;

static void store(void)
{
    const char *path = getenv(NH_ENV_LAUNCH_RECORD);
    int fd = path ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    nh_write_all(fd, &record, sizeof(record));
    close(fd);
}

void nh_launch_record_directory(const char *directory)
{
    snprintf(record.directory, sizeof(record.directory), "%s", directory);
    store();
}

void nh_launch_record_exit(int exit_code)
{
    record.ended = true;
    record.exit_code = exit_code;
    store();
}

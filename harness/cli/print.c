#include "cli/commands.h"

#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool nh_print_text(const nh_text *text, nh_error *error)
{
    return nh_write_all(STDOUT_FILENO, text->data, text->length) ||
           nh_error_set(error, "cannot write to standard output: %s", strerror(errno));
}

static bool write_through(const char *path, const nh_text *text, nh_error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && nh_write_all(fd, text->data, text->length);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    return ok || nh_error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool nh_save_text(const char *path, const nh_text *text, nh_error *error)
{
    /* Renaming over a link, a pipe or /dev/null would replace that itself. */
    struct stat info;
    if (lstat(path, &info) == 0 && !S_ISREG(info.st_mode))
        return write_through(path, text, error);
    NH_AUTO_FREE char *copy = nh_strdup(path);
    const char *directory = dirname(copy);
    const char *slash = strrchr(path, '/');
    return nh_make_directories(directory, error) &&
           nh_replace_file(directory, slash ? slash + 1 : path, text, error);
}

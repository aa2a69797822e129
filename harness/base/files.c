#include "base/files.h"

#include "base/input.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *nh_path_join(const char *directory, const char *name)
{
    size_t length = strlen(directory);
    nh_text path = {0};
    nh_text_printf(&path, "%s%s%s", directory, length && directory[length - 1] == '/' ? "" : "/",
                   name);
    return path.data;
}

static bool make_directory(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return true;
    int cause = errno == EEXIST ? ENOTDIR : errno;
    struct stat info;
    bool exists = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    errno = cause;
    return exists;
}

bool nh_make_directories(const char *path, nh_error *error)
{
    NH_AUTO_FREE char *prefix = nh_strdup(path);
    bool ok = true;
    for (char *slash = *prefix ? prefix : NULL; ok && slash;) {
        slash = strchr(slash + 1, '/');
        if (slash)
            *slash = '\0';
        if (!make_directory(prefix))
            ok = nh_error_set(error, "cannot create directory %s: %s", prefix, strerror(errno));
        if (slash)
            *slash = '/';
    }
    return ok;
}

bool nh_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool nh_replace_file(const char *directory, const char *name, const nh_text *content,
                     nh_error *error)
{
    NH_AUTO_FREE char *path = nh_path_join(directory, name);
    NH_AUTO(nh_text) draft = {0};
    nh_text_printf(&draft, "%s.%d.tmp", path, (int)getpid());
    int fd = open(draft.data, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && nh_write_all(fd, content->data, content->length);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    if (!ok || rename(draft.data, path) != 0) {
        ok = nh_error_set(error, "cannot write %s: %s", path, strerror(errno));
        unlink(draft.data);
    }
    return ok;
}

bool nh_read_text_file(const char *path, size_t limit_bytes, nh_text *content, nh_error *error)
{
    nh_input *input = nh_input_open(path, error);
    if (!input)
        return false;
    nh_text_clear(content);
    size_t size;
    do {
        const char *bytes;
        size = nh_input_chunk(input, &bytes);
        nh_text_append(content, bytes, size);
    } while (size && content->length <= limit_bytes);
    if (!nh_input_close(input, error))
        return false;
    return content->length <= limit_bytes ||
           nh_error_set(error, "%s is larger than the limit of %zu bytes", path, limit_bytes);
}

bool nh_same_file(const char *a, const char *b)
{
    struct stat x;
    struct stat y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

#include "base/files.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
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
    char *prefix = nh_strdup(path);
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
    free(prefix);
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
    char *path = nh_path_join(directory, name);
    nh_text draft = {0};
    nh_text_printf(&draft, "%s.%d.tmp", path, (int)getpid());
    int fd = open(draft.data, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && nh_write_all(fd, content->data, content->length);
    if (fd >= 0)
        ok = close(fd) == 0 && ok;
    if (!ok || rename(draft.data, path) != 0) {
        ok = nh_error_set(error, "cannot write %s: %s", path, strerror(errno));
        unlink(draft.data);
    }
    nh_text_free(&draft);
    free(path);
    return ok;
}

static bool convert_utf16(nh_text *content)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return false;
    size_t capacity = 2 * content->length;
    char *converted = nh_calloc(capacity, 1);
    char *in = content->data;
    char *out = converted;
    size_t in_left = content->length;
    size_t out_left = capacity;
    bool ok = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    nh_text_clear(content);
    nh_text_append(content, converted, capacity - out_left);
    free(converted);
    return ok;
}

static bool decode(nh_text *content)
{
    if (strncmp(content->data, "\xff\xfe", 2) == 0 || strncmp(content->data, "\xfe\xff", 2) == 0)
        return convert_utf16(content);
    if (strncmp(content->data, "\xef\xbb\xbf", 3) == 0) {
        content->length -= 3;
        memmove(content->data, content->data + 3, content->length + 1);
    }
    return true;
}

bool nh_read_text_file(const char *path, size_t limit_bytes, nh_text *content, nh_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return nh_error_set(error, "cannot read %s: %s", path, strerror(errno));
    nh_text_clear(content);
    char block[65536];
    size_t size;
    do {
        size = fread(block, 1, sizeof(block), file);
        nh_text_append(content, block, size);
    } while (size == sizeof(block) && content->length <= limit_bytes);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return nh_error_set(error, "cannot read %s: %s", path, strerror(cause));
    if (content->length > limit_bytes)
        return nh_error_set(error, "%s is larger than the limit of %zu bytes", path, limit_bytes);
    return decode(content) || nh_error_set(error, "%s is not valid UTF-16", path);
}

bool nh_same_file(const char *a, const char *b)
{
    struct stat x;
    struct stat y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

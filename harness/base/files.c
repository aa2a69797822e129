#include "base/files.h"

#include "base/input.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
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

bool nh_is_directory(const char *path)
{
    struct stat info;
    return strcmp(path, "-") != 0 && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool nh_directory_has(const char *directory, const char *name)
{
    NH_AUTO_FREE char *path = nh_path_join(directory, name);
    return access(path, F_OK) == 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strverscmp((*a)->fts_name, (*b)->fts_name);
}

void nh_files_below(const char *path, bool (*is_leaf)(const char *folder), nh_strings *files,
                    nh_strings *problems)
{
    FTS *walk = nh_is_directory(path)
                    ? fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name)
                    : NULL;
    if (!walk) {
        nh_strings_add(files, path);
        return;
    }
    for (FTSENT *entry; (entry = fts_read(walk));) {
        bool hidden = entry->fts_level && *entry->fts_name == '.';
        bool leaf = !hidden && entry->fts_info == FTS_D && is_leaf && is_leaf(entry->fts_path);
        if (hidden || leaf)
            fts_set(walk, entry, FTS_SKIP);
        if (leaf || (!hidden && entry->fts_info == FTS_F))
            nh_strings_add(files, entry->fts_path);
        else if (!hidden && entry->fts_errno)
            nh_strings_printf(problems, "cannot read %s: %s", entry->fts_path,
                              strerror(entry->fts_errno));
    }
    fts_close(walk);
}

bool nh_same_file(const char *a, const char *b)
{
    struct stat x;
    struct stat y;
    return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}

bool nh_has_suffix(const char *path, const char *suffix)
{
    const char *own = strrchr(path, '.');
    return own && strcmp(own, suffix) == 0;
}

bool nh_files_with_suffix(const char *directory, const char *suffix, nh_strings *paths)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (nh_has_suffix(entry->d_name, suffix) && entry->d_name[0] != '.')
            nh_strings_printf(paths, "%s/%s", directory, entry->d_name);
    closedir(listing);
    return true;
}

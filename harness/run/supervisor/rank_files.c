#include "run/supervisor/rank_files.h"

#include "base/memory.h"
#include "table/csv_write.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A row that a full disk cuts short is taken back, or the next would run on from it. */
static bool write_whole(int fd, const nh_text *line)
{
    size_t done = 0;
    while (done < line->length) {
        ssize_t written = write(fd, line->data + done, line->length - done);
        if (written < 0 && errno != EINTR)
            break;
        done += written > 0 ? (size_t)written : 0;
    }
    int cause = errno;
    if (done && done < line->length && ftruncate(fd, lseek(fd, 0, SEEK_CUR) - (off_t)done) == 0)
        errno = cause;
    return done == line->length;
}

static int open_file(const char *directory, int rank, const nh_table *table, bool create,
                     nh_error *error)
{
    NH_AUTO(nh_text) path = {0};
    NH_AUTO(nh_text) header = {0};
    nh_text_printf(&path, "%s/" NH_RAW_DIRECTORY "/rank%d_%s.csv", directory, rank,
                   table->def.name);
    if (create)
        nh_csv_add_header(&header, table);
    int fd =
        open(path.data, O_WRONLY | O_APPEND | O_CLOEXEC | (create ? O_CREAT | O_EXCL : 0), 0666);
    bool ok = fd >= 0 && write_whole(fd, &header);
    int cause = errno;
    if (!ok) {
        nh_error_set(error, "cannot write %s: %s", path.data, strerror(cause));
        if (fd >= 0)
            close(fd);
    }
    errno = cause;
    return ok ? fd : -1;
}

int nh_rank_file_create(const char *directory, int rank, const nh_table *table, nh_error *error)
{
    return open_file(directory, rank, table, true, error);
}

int nh_rank_file_reopen(const char *directory, int rank, const nh_table *table, nh_error *error)
{
    return open_file(directory, rank, table, false, error);
}

bool nh_rank_file_append(int fd, const nh_row *row, nh_error *error)
{
    NH_AUTO(nh_text) line = {0};
    nh_csv_add_row(&line, row);
    return write_whole(fd, &line) || nh_error_set(error, "cannot write a row of %s: %s",
                                                  row->table->def.name, strerror(errno));
}

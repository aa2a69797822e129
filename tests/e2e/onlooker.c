/* A preload that lets a test follow a rank and its workers, and stop them at an exact moment.
 *
 * An event is a process's start, MPI's start and end, a write under a folder named "out" (by the
 * file's name), or a simulated call. The file events.RANK gets a line "NAME NTH" for each of the
 * first three kinds, "pid PID" for each process, and "struck NAME ADDRESS..." with the stack of
 * each injected error. With ONLOOKER_SITES set, a call whose stack has a return address not seen
 * before gets "NAME NTH ADDRESS...". While a file hold.RANK.NAME.NTH exists, that event waits, and
 * makes the file "held".
 */
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))
#define MOST_NAMES 256
#define NAME_SIZE 96
#define MOST_FRAMES 48
#define ADDRESS_SLOTS 8192

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *rank;
static bool wants_sites;
static int events_fd = -1;

static long count(const char *name)
{
    static char names[MOST_NAMES][NAME_SIZE];
    static long counts[MOST_NAMES];
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i + 1 < MOST_NAMES && counts[i] && strcmp(names[i], name) != 0)
        i++;
    snprintf(names[i], NAME_SIZE, "%s", name);
    long nth = ++counts[i];
    pthread_mutex_unlock(&lock);
    return nth;
}

static void hold(const char *name, long nth)
{
    char path[2 * NAME_SIZE];
    snprintf(path, sizeof(path), "hold.%s.%s.%ld", rank, name, nth);
    if (access(path, F_OK) != 0)
        return;
    close(creat("held", 0666));
    while (access(path, F_OK) == 0)
        usleep(2000);
}

static void happen(const char *name)
{
    long nth = count(name);
    dprintf(events_fd, "%s %ld\n", name, nth);
    hold(name, nth);
}

__attribute__((constructor)) static void start(void)
{
    rank = getenv("OMPI_COMM_WORLD_RANK") ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");
    rank = rank ? rank : "0";
    wants_sites = getenv("ONLOOKER_SITES") != NULL;
    char path[NAME_SIZE];
    snprintf(path, sizeof(path), "events.%s", rank);
    events_fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    dprintf(events_fd, "pid %d\n", (int)getpid());
    happen("start");
}

static bool is_new(const void *address)
{
    static const void *seen[ADDRESS_SLOTS];
    pthread_mutex_lock(&lock);
    size_t slot = (uintptr_t)address % ADDRESS_SLOTS;
    while (seen[slot] && seen[slot] != address)
        slot = (slot + 1) % ADDRESS_SLOTS;
    bool fresh = !seen[slot];
    seen[slot] = address;
    pthread_mutex_unlock(&lock);
    return fresh;
}

/* Addresses are relative to their library, so that those of different runs can be compared. */
static void note_stack(const char *first, const char *second, bool whole)
{
    void *frames[MOST_FRAMES];
    char addresses[MOST_FRAMES * NAME_SIZE];
    int length = 0;
    for (int i = backtrace(frames, MOST_FRAMES) - 1; i >= 0; i--) {
        Dl_info info;
        if ((whole || is_new(frames[i])) && dladdr(frames[i], &info))
            length +=
                snprintf(addresses + length, NAME_SIZE, " %.64s+%tx", basename(info.dli_fname),
                         (char *)frames[i] - (char *)info.dli_fbase);
    }
    if (length)
        dprintf(events_fd, "%s %s%s\n", first, second, addresses);
}

/* Every simulated call starts here, and fails with what this returns. */
int nh_sim_enter(const char *function)
{
    long nth = count(function);
    if (wants_sites) {
        char number[24];
        snprintf(number, sizeof(number), "%ld", nth);
        note_stack(function, number, false);
    }
    hold(function, nth);
    int code = NEXT(nh_sim_enter)(function);
    if (code)
        note_stack("struck", function, true);
    return code;
}

static void touch(int fd)
{
    char link[NAME_SIZE];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof(path) - 1) < 0 || !strstr(path, "/out/"))
        return;
    char *name = basename(path);
    if (strstr(name, ".tmp")) /* a draft, NAME.PID.tmp, counts as the file that it becomes */
        for (int suffixes = 2; suffixes; suffixes--)
            *strrchr(name, '.') = '\0';
    happen(name);
}

ssize_t write(int fd, const void *bytes, size_t size)
{
    touch(fd);
    return NEXT(write)(fd, bytes, size);
}

int posix_fallocate(int fd, off_t offset, off_t size)
{
    touch(fd);
    return NEXT(posix_fallocate)(fd, offset, size);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int result = NEXT(MPI_Init_thread)(argc, argv, required, provided);
    happen(__func__);
    return result;
}

int MPI_Finalize(void)
{
    happen(__func__);
    return NEXT(MPI_Finalize)();
}

#include "sim/nccl/segment.h"

#include "base/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096
#define ABORT_POLL_S 0.02

typedef struct {
    uint64_t identity;
    int pid;
    int fd;
} address;

static address address_in(const ncclUniqueId *id)
{
    address a;
    memcpy(&a, id->internal, sizeof(a));
    return a;
}

static void name_file(uint64_t identity, char name[static 32])
{
    snprintf(name, 32, "nh-sim-%016" PRIx64, identity);
}

ncclResult_t nh_segment_create(ncclUniqueId *id)
{
    address a = {.pid = getpid()};
    if (getrandom(&a.identity, sizeof(a.identity), 0) != sizeof(a.identity))
        return ncclSystemError;
    char name[32];
    name_file(a.identity, name);
    a.fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* A rank that claims too few ranks must not shrink the file under the others. */
    if (a.fd < 0 || fcntl(a.fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return ncclSystemError;
    *id = (ncclUniqueId){0};
    memcpy(id->internal, &a, sizeof(a));
    return ncclSuccess;
}

/* The maker's descriptor may have been closed and its number used again. */
static bool find_file(address a, char path[static 64])
{
    char name[32];
    char target[128] = "";
    name_file(a.identity, name);
    snprintf(path, 64, "/proc/%d/fd/%d", a.pid, a.fd);
    return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, name);
}

static size_t in_pages(size_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

ncclResult_t nh_segment_attach(const ncclUniqueId *id, int rank_count, nh_segment *segment)
{
    size_t n = (size_t)rank_count;
    size_t mailboxes_at = PAGE + in_pages(n * sizeof(nh_sim_participant));
    size_t stages_at = mailboxes_at + in_pages(n * n * sizeof(nh_mailbox));
    size_t mail_at = stages_at + (2 * n + 1) * NH_STAGE_BYTES;
    size_t size = mail_at + n * n * NH_MAILBOX_BYTES;

    char path[64];
    int fd = find_file(address_in(id), path) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd < 0)
        return ncclRemoteError;
    bool sized = ftruncate(fd, (off_t)size) == 0;
    char *base = sized ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) : MAP_FAILED;
    close(fd);
    if (base == MAP_FAILED)
        return ncclSystemError;
    *segment = (nh_segment){.identity = address_in(id).identity,
                            .size = size,
                            .rendezvous = (nh_sim_rendezvous *)base,
                            .participants = (nh_sim_participant *)(base + PAGE),
                            .mailboxes = (nh_mailbox *)(base + mailboxes_at),
                            .stages = base + stages_at,
                            .mail = base + mail_at};

    int agreed = 0;
    if (atomic_compare_exchange_strong(&segment->rendezvous->rank_count, &agreed, rank_count) ||
        agreed == rank_count)
        return ncclSuccess;
    nh_segment_detach(segment);
    return ncclInvalidUsage;
}

void nh_segment_retire_id(const ncclUniqueId *id)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* a process may hold many ranks */
    address a = address_in(id);
    char path[64];
    pthread_mutex_lock(&lock);
    if (a.pid == getpid() && find_file(a, path))
        close(a.fd);
    pthread_mutex_unlock(&lock);
}

void nh_segment_detach(nh_segment *segment)
{
    if (segment->rendezvous)
        munmap(segment->rendezvous, segment->size);
    *segment = (nh_segment){0};
}

void nh_counter_raise(nh_counter *counter, uint32_t wake_at)
{
    if (atomic_fetch_add(counter, 1) + 1 == wake_at || !wake_at)
        syscall(SYS_futex, counter, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

bool nh_counter_await(nh_counter *counter, uint32_t target, const atomic_bool *aborted)
{
    struct timespec pause = nh_timespec(ABORT_POLL_S);
    for (uint32_t seen; (int32_t)((seen = *counter) - target) < 0;) {
        if (*aborted)
            return false;
        syscall(SYS_futex, counter, FUTEX_WAIT, seen, &pause, NULL, 0);
    }
    return true;
}

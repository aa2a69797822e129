#include "journal/ring.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(sizeof(nh_ring) == 786624, "the journal's layout is a stored format");

#define LEAST_PAGE_BYTES 4096

static const char magic[8] = {'N', 'H', 'J', 'R', 'N', 'L', '\r', '\n'};

static nh_ring *map_and_close(int fd, int cause, const char *path, nh_error *error)
{
    void *ring = MAP_FAILED;
    if (!cause) {
        ring = mmap(NULL, sizeof(nh_ring), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        cause = errno;
    }
    if (fd >= 0)
        close(fd);
    if (ring != MAP_FAILED)
        return ring;
    nh_error_set(error, "cannot map the journal %s: %s", path, strerror(cause));
    return NULL;
}

nh_ring *nh_ring_create(const char *path, int rank, bool simulated, nh_error *error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    /* Claim the blocks now: on a full disk a store into a hole would be a SIGBUS. */
    nh_ring *ring =
        map_and_close(fd, fd < 0 ? errno : posix_fallocate(fd, 0, sizeof(nh_ring)), path, error);
    if (ring) {
        ring->version = NH_RING_VERSION;
        ring->call_size = sizeof(nh_call);
        ring->capacity = NH_RING_CAPACITY;
        ring->rank = rank;
        ring->simulated = simulated;
        nh_writer_describe_self(&ring->writer);
        atomic_thread_fence(memory_order_release);
        memcpy(ring->magic, magic, sizeof(magic));
    } else if (fd >= 0) {
        unlink(path);
    }
    return ring;
}

void nh_ring_touch(nh_ring *ring)
{
    for (size_t at = 0; at < sizeof(*ring); at += LEAST_PAGE_BYTES)
        atomic_fetch_add_explicit((volatile atomic_uchar *)ring + at, 0, memory_order_relaxed);
}

bool nh_ring_check(const nh_ring *ring, size_t size, const char *path, nh_error *error)
{
    if (size < offsetof(nh_ring, head) || memcmp(ring->magic, magic, sizeof(magic)) != 0)
        return nh_error_set(error, "%s is not a journal", path);
    if (ring->version != NH_RING_VERSION || ring->call_size != sizeof(nh_call))
        return nh_error_set(error,
                            "%s has version %u with calls of %u bytes; this release reads version "
                            "%d with calls of %zu",
                            path, ring->version, ring->call_size, NH_RING_VERSION, sizeof(nh_call));
    return size == sizeof(nh_ring) ||
           nh_error_set(error, "%s is not a whole journal: it has %zu bytes, not %zu", path, size,
                        sizeof(nh_ring));
}

nh_ring *nh_ring_open(const char *path, nh_error *error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    struct stat info = {0};
    nh_ring *ring = map_and_close(fd, fd < 0 || fstat(fd, &info) != 0 ? errno : 0, path, error);
    if (ring && !nh_ring_check(ring, (size_t)info.st_size, path, error)) {
        nh_ring_close(ring);
        return NULL;
    }
    return ring;
}

nh_ring *nh_ring_in_memory(nh_error *error)
{
    int fd = memfd_create("journal", MFD_CLOEXEC);
    return map_and_close(fd, fd < 0 || ftruncate(fd, sizeof(nh_ring)) != 0 ? errno : 0, "in memory",
                         error);
}

void nh_ring_close(nh_ring *ring)
{
    if (ring)
        munmap(ring, sizeof(*ring));
}

bool nh_ring_copy(const nh_ring *ring, uint64_t from, size_t limit, nh_text *bytes)
{
    uint64_t head = atomic_load(&ring->head);
    uint64_t kept = NH_MIN(head - from, NH_MIN(limit, NH_RING_CAPACITY));
    for (uint64_t position = head - kept; position < head; position++) {
        const nh_call *call = &ring->calls[position % NH_RING_CAPACITY];
        if (call->stamp == position + 1)
            nh_text_append(bytes, call, sizeof(nh_call));
    }
    return kept < head - from;
}

void nh_ring_excuse(nh_ring *ring, uint64_t from)
{
    for (nh_comm_facts *facts = ring->comms; facts < ring->comms + NH_RING_COMMS; facts++)
        if (facts->identity && facts->made.stamp > from)
            facts->flags |= NH_COMM_EXCUSED;
}

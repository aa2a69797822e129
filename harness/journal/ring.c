#include "journal/ring.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(offsetof(nh_ring, calls) == 64, "the journal's header is 64 bytes");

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
        memcpy(ring->magic, magic, sizeof(magic));
        ring->version = NH_RING_VERSION;
        ring->call_size = sizeof(nh_call);
        ring->capacity = NH_RING_CAPACITY;
        ring->rank = rank;
        ring->simulated = simulated;
    }
    return ring;
}

nh_ring *nh_ring_open(const char *path, nh_error *error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    struct stat info = {0};
    nh_ring *ring = map_and_close(fd, fd < 0 || fstat(fd, &info) != 0 ? errno : 0, path, error);
    if (ring &&
        (info.st_size != sizeof(nh_ring) || memcmp(ring->magic, magic, sizeof(magic)) != 0 ||
         ring->version != NH_RING_VERSION)) {
        nh_error_set(error, "%s is not a whole journal of version %d", path, NH_RING_VERSION);
        nh_ring_close(ring);
        return NULL;
    }
    return ring;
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
    for (uint64_t position = head - kept; position < head; position++)
        nh_text_append(bytes, &ring->calls[position % NH_RING_CAPACITY], sizeof(nh_call));
    return kept < head - from;
}

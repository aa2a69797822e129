/* Users link this run writer alone, so it uses nothing from the rest of the harness. */
#include "mock/state.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct counts {
    struct counts *next;
    const char *function;
    const char *slot;
    pthread_t thread; /* whose queue it counts; calls are counted over all threads */
    size_t count;
    bool endless;
} counts;

typedef struct handle {
    struct handle *next;
    nh_mock_kind kind;
    nh_mock_place place;
    char *bytes; /* kept until the next set-up, so that no address is given twice */
    size_t size_bytes;
    const char *released_by;
} handle;

#define CALLS "=calls"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static counts *tallies;
static handle *handles;
static bool passing;
_Thread_local int nh_mock_device;

int nh_mock_setup(void **state __attribute__((unused)))
{
    pthread_mutex_lock(&lock);
    for (counts *next; tallies; tallies = next) {
        next = tallies->next;
        free(tallies);
    }
    for (handle *next; handles; handles = next) {
        next = handles->next;
        free(handles->bytes);
        free(handles);
    }
    passing = false;
    nh_mock_device = 0;
    pthread_mutex_unlock(&lock);
    return 0;
}

static void *record(size_t size)
{
    void *block = calloc(1, size);
    if (!block)
        abort();
    return block;
}

/* Takes the lock, which the caller gives back. */
static counts *lock_counts(const char *function, const char *slot)
{
    pthread_mutex_lock(&lock);
    for (counts *t = tallies; t; t = t->next)
        if (strcmp(t->function, function) == 0 && strcmp(t->slot, slot) == 0 &&
            (strcmp(slot, CALLS) == 0 || pthread_equal(t->thread, pthread_self())))
            return t;
    counts *t = record(sizeof(*t));
    *t = (counts){.next = tallies, .function = function, .slot = slot, .thread = pthread_self()};
    return tallies = t;
}

/* A count of zero calls must not hold for a function that is never counted. */
static void require_mocked(const char *function)
{
    static const char *const mocked[] = {NH_MOCK_NAMES};
    for (size_t i = 0; i < sizeof(mocked) / sizeof(mocked[0]); i++)
        if (strcmp(mocked[i], function) == 0)
            return;
    fail_msg("%s has no mock", function);
}

int nh_mock_queue(const char *function, const char *slot, int count)
{
    require_mocked(function);
    if (count < 1 && count != NH_MOCK_ALWAYS)
        fail_msg("the count for %s is %d, and must be positive or NH_MOCK_ALWAYS", function, count);
    counts *t = lock_counts(function, slot);
    if (count == NH_MOCK_ALWAYS)
        t->endless = true;
    else
        t->count += (size_t)count;
    pthread_mutex_unlock(&lock);
    return count;
}

static bool find_queued(const char *function, const char *slot, bool take)
{
    counts *t = lock_counts(function, slot);
    bool found = t->count || t->endless;
    if (take && t->count)
        t->count--;
    pthread_mutex_unlock(&lock);
    return found;
}

bool nh_mock_has(const char *function, const char *slot)
{
    return find_queued(function, slot, false);
}

bool nh_mock_take(const char *function, const char *slot)
{
    return find_queued(function, slot, true);
}

void nh_mock_count_call(const char *function)
{
    lock_counts(function, CALLS)->count++;
    pthread_mutex_unlock(&lock);
}

size_t nh_mock_calls_of(const char *function)
{
    require_mocked(function);
    size_t count = lock_counts(function, CALLS)->count;
    pthread_mutex_unlock(&lock);
    return count;
}

void nh_mock_pass_through(void)
{
    passing = true;
}

bool nh_mock_passes(const char *function, bool is_linked)
{
    if (!passing || nh_mock_has(function, "=return") || nh_mock_has(function, "=output"))
        return false;
    if (!is_linked)
        fail_msg("%s cannot pass through: link its library, after -Wl,--no-as-needed", function);
    return true;
}

void *nh_mock_create(nh_mock_kind kind, size_t size_bytes, nh_mock_place place)
{
    char *bytes = calloc(size_bytes ? size_bytes : 1, 1);
    if (!bytes)
        return NULL;
    handle *h = record(sizeof(*h));
    pthread_mutex_lock(&lock);
    *h = (handle){
        .next = handles, .kind = kind, .place = place, .bytes = bytes, .size_bytes = size_bytes};
    handles = h;
    pthread_mutex_unlock(&lock);
    return bytes;
}

/* Under the lock. */
static handle *find(uintptr_t address)
{
    handle *h = handles;
    while (h && (uintptr_t)h->bytes != address && address - (uintptr_t)h->bytes >= h->size_bytes)
        h = h->next;
    return h;
}

bool nh_mock_made(uintptr_t argument)
{
    pthread_mutex_lock(&lock);
    bool made = find(argument) != NULL;
    pthread_mutex_unlock(&lock);
    return made;
}

/* A copy of the handle that holds the address, as it was before any release. cmocka fails a test
 * with longjmp, so the lock is given back first. */
static handle look_up(const char *function, const void *address, bool release)
{
    pthread_mutex_lock(&lock);
    handle *h = find((uintptr_t)address);
    handle found = h ? *h : (handle){.place.rank_count = 1};
    if (h && release && !h->released_by)
        h->released_by = function;
    pthread_mutex_unlock(&lock);
    if (found.released_by)
        fail_msg("%s was given %p after %s released it", function, address, found.released_by);
    return found;
}

nh_mock_place nh_mock_use(const char *function, const void *address)
{
    return look_up(function, address, false).place;
}

void nh_mock_release(const char *function, const void *address)
{
    look_up(function, address, true);
}

bool nh_mock_holds(const char *function, const void *bytes, size_t size_bytes)
{
    handle h = look_up(function, bytes, false);
    if (!h.bytes)
        return false;
    size_t left = h.size_bytes - (size_t)((const char *)bytes - h.bytes);
    if (size_bytes > left)
        fail_msg("%s touches %zu bytes where the allocation has %zu", function, size_bytes, left);
    return size_bytes <= left;
}

static size_t count_live(nh_mock_kind kind)
{
    size_t count = 0;
    pthread_mutex_lock(&lock);
    for (const handle *h = handles; h; h = h->next)
        count += h->kind == kind && !h->released_by;
    pthread_mutex_unlock(&lock);
    return count;
}

size_t nh_mock_live_comms(void)
{
    return count_live(NH_MOCK_COMM);
}

size_t nh_mock_live_allocations(void)
{
    return count_live(NH_MOCK_MEMORY);
}

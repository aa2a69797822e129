/* What the mocks remember between calls. */
#ifndef NH_MOCK_STATE_H
#define NH_MOCK_STATE_H

#include <nccl_harness/mock.h>

/* cmocka fails a call for which nothing is queued, so a mock asks here before it asks cmocka. */
bool nh_mock_has(const char *function, const char *slot);
bool nh_mock_take(const char *function, const char *slot);
void nh_mock_count_call(const char *function);
/* Whether the call goes to the linked library; fails the test if it should and there is none. */
bool nh_mock_passes(const char *function, bool is_linked);

typedef enum {
    NH_MOCK_COMM,
    NH_MOCK_MEMORY,
    NH_MOCK_OTHER, /* a stream, an event or a registration */
} nh_mock_kind;

typedef struct {
    int rank;
    int rank_count;
    int device;
} nh_mock_place;

/* A new handle, which is the address of `size_bytes` zeroed bytes; NULL if the host lacks them. */
void *nh_mock_create(nh_mock_kind kind, size_t size_bytes, nh_mock_place place);
/* Whether the argument is a mock's handle, which no real library may be given. */
bool nh_mock_made(uintptr_t argument);
/* Both fail the test if the handle was released. One that the test made up is rank 0 of 1. */
nh_mock_place nh_mock_use(const char *function, const void *handle);
void nh_mock_release(const char *function, const void *handle);
/* Whether the bytes lie in one mock allocation. Fails the test if they start in one and overrun
 * it, or if it was freed. */
bool nh_mock_holds(const char *function, const void *bytes, size_t size_bytes);

/* The calling thread's current device. */
extern _Thread_local int nh_mock_device;

#endif

#include "base/thread.h"

#include "base/memory.h"

#define STACK_BYTES ((size_t)16 << 20)

int nh_thread_create(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    size_t usual_bytes;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &usual_bytes);
    pthread_attr_setstacksize(&attributes, NH_MAX(usual_bytes, STACK_BYTES));
    int cause = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return cause;
}

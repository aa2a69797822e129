#ifndef NH_BASE_THREAD_H
#define NH_BASE_THREAD_H

#include <pthread.h>

/* pthread_create with 16 MiB of stack. NCCL's graph search runs on the caller's thread, and can
 * need more than the 2 MiB that a thread gets under `ulimit -s unlimited`. */
int nh_thread_create(pthread_t *thread, void *(*run)(void *), void *argument);

#endif

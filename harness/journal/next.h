/* Finds NCCL's own entry points, behind the journal's. */
#ifndef NH_JOURNAL_NEXT_H
#define NH_JOURNAL_NEXT_H

/* Never NULL: a program finds the wrapper even where its NCCL lacks the call, which then fails. */
void *nh_next_resolve(const char *name, void *_Atomic *cache);

/* NCCL's own `function`, looked up once. */
#define NH_NEXT(function)                                                                          \
    (__extension__({                                                                               \
        static void *_Atomic cached;                                                               \
        void *found = cached;                                                                      \
        (__typeof__(&(function)))(found ? found : nh_next_resolve(#function, &cached));            \
    }))

#endif

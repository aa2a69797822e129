/* Finds NCCL's own entry points, behind the journal's. */
#ifndef NH_JOURNAL_NEXT_H
#define NH_JOURNAL_NEXT_H

/* NULL if the loaded NCCL lacks the function. */
void *nh_next_lookup(const char *name);

/* NCCL's own `function`, looked up once. */
#define NH_NEXT(function)                                                                          \
    (__extension__({                                                                               \
        static void *_Atomic cached;                                                               \
        void *found = cached;                                                                      \
        if (!found)                                                                                \
            cached = found = nh_next_lookup(#function);                                            \
        (__typeof__(&(function)))found;                                                            \
    }))

#endif

/* Turns a return address into a module and an address in it, which outlast the process. */
#ifndef NH_JOURNAL_SITES_H
#define NH_JOURNAL_SITES_H

#include "journal/ring.h"

/* Asks the loader only for the first call from each module. */
uint64_t nh_sites_encode(nh_ring *ring, uintptr_t address);
/* For when calls start to go to another ring. Also safe in the child of a fork. */
void nh_sites_forget(void);

#endif

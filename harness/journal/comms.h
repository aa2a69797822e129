/* Gives each communicator an identity that all its ranks share, and numbers its calls. */
#ifndef NH_JOURNAL_COMMS_H
#define NH_JOURNAL_COMMS_H

#include "journal/call.h"

#include <nccl.h>

/* `init` is the call that made the communicator. */
void nh_comms_add(ncclComm_t handle, const nh_call *init);
/* The child of a split on a nonblocking parent has no handle yet, and is bound at its first use. */
void nh_comms_add_child(ncclComm_t handle_or_null, uint64_t identity);
void nh_comms_remove(ncclComm_t handle);

/* Fills the call's communicator fields, and takes its sequence number. */
void nh_comms_number(ncclComm_t handle, nh_call *call);
/* Gives the number back. Calls must be given back newest first. */
void nh_comms_unnumber(ncclComm_t handle, const nh_call *call);

#endif

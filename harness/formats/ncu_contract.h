/* What each profiled launch should be, and the check that the passes are that. */
#ifndef NH_FORMATS_NCU_CONTRACT_H
#define NH_FORMATS_NCU_CONTRACT_H

#include "formats/ncu.h"

/* The three lists run in step. A zeroed contract is none. */
typedef struct {
    nh_strings roles;
    nh_strings kernels; /* a part of the kernel's name */
    nh_strings grids;   /* "" for any */
} nh_ncu_contract;

/* Free the contract after a failure too. */
bool nh_ncu_contract_read(const char *path, nh_ncu_contract *contract, nh_error *error);
void nh_ncu_contract_free(nh_ncu_contract *contract);

/* Adds a line for each launch that breaks the contract or differs between the passes. `traffic`
 * may be NULL. */
void nh_ncu_check(const nh_ncu_contract *contract, const nh_ncu_export *metrics,
                  const nh_ncu_export *traffic, nh_strings *breaches);

#endif

/* The names of NCCL's environment variables. */
#ifndef NH_NCCL_VARIABLES_H
#define NH_NCCL_VARIABLES_H

/* The variable of which `name` looks like a misspelling, for the caller to free. NULL if it is
 * NCCL's own, or like none of those, as a plugin's is. */
char *nh_nccl_variable_like(const char *name);

#endif

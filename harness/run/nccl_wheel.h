/* NCCL from a Python wheel, which is all that many GPU nodes have. */
#ifndef NH_RUN_NCCL_WHEEL_H
#define NH_RUN_NCCL_WHEEL_H

/* The library of the first nvidia-nccl wheel in the usual places, for the caller to free; or NULL.
 */
char *nh_nccl_wheel_find(void);

#endif

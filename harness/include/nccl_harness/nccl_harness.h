/* The public API. A case calls NCCL and CUDA directly, and these for everything around them. */
#ifndef NCCL_HARNESS_H
#define NCCL_HARNESS_H

#include <nccl_harness/case.h>
#include <nccl_harness/data.h>
#include <nccl_harness/measure.h>
#include <nccl_harness/order.h>
#include <nccl_harness/resources.h>

#endif

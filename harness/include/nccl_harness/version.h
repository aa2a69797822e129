/* The version of the API. Nothing that a release has published changes later. */
#ifndef NCCL_HARNESS_VERSION_H
#define NCCL_HARNESS_VERSION_H

/* Grows by one with each release that adds to the API. Headers without it are of version 1. */
#define NH_API_VERSION 2

#ifdef __cplusplus
#define NH_API extern "C" __attribute__((visibility("default")))
#else
#define NH_API __attribute__((visibility("default")))
#endif

/* The NH_API_VERSION of the library that is loaded, which may be newer than the headers. */
NH_API int nh_api_version(void);

#endif

/* Turns a stored call site into a place in the source. */
#ifndef NH_DIAGNOSE_SITE_H
#define NH_DIAGNOSE_SITE_H

#include "diagnose/journal_file.h"

/* Each text is NULL where it is not known. */
typedef struct nh_site {
    struct nh_site *next;
    char *module;
    uint64_t offset; /* within the call instruction, as addr2line takes it */
    char *function;
    char *source; /* "file:line" */
    bool stale;   /* this machine lacks the module, or has another build of it */
} nh_site;

/* `known` is a list of those looked up so far, which owns the result. */
const nh_site *nh_site_find(nh_site **known, const nh_journal_file *file, const nh_call *call);
void nh_sites_free(nh_site *known);

#endif

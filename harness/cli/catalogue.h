/* The built-in cases. The build writes the table from the suites themselves. */
#ifndef NH_CLI_CATALOGUE_H
#define NH_CLI_CATALOGUE_H

typedef struct {
    const char *name;
    const char *checks;
    int min_ranks;
} nh_catalogue_entry;

/* Ends at a null name. */
extern const nh_catalogue_entry nh_catalogue[];

#endif

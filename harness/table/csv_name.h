/* Finds columns by name, however a header spells them. */
#ifndef NH_TABLE_CSV_NAME_H
#define NH_TABLE_CSV_NAME_H

#include "table/csv_scan.h"

/* Whether a header cell spells `name`, ignoring case, blanks, '_' and '-'. `name` may be NULL. */
bool nh_csv_same_name(const char *written, const char *name);
/* The first cell that spells `name`, or -1. Sets `*repeated` to `name` if another does too. */
int nh_csv_find_column(const nh_csv_record *header, const char *name, const char **repeated);

#endif

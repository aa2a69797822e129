/* What the readers of Nsight Compute's and Nsight Systems' exports share. */
#ifndef NH_FORMATS_NSIGHT_CSV_H
#define NH_FORMATS_NSIGHT_CSV_H

#include "table/csv_number.h"
#include "table/csv_scan.h"

/* The first member of each reader. */
typedef struct {
    const char *name;
    nh_csv_numbers numbers;
    size_t cut_line;   /* of a row that stops short, or 0 */
    size_t short_line; /* of a row with too few cells: a cut if it is the last, else an error */
    bool failed;
    nh_error *error;
} nh_nsight_file;

/* Scans `path` with a handler whose context is `file`, and which needs no `fault`. Afterwards
 * `file->name` is the path, for messages. */
bool nh_nsight_scan(nh_nsight_file *file, const char *path, nh_csv_handler handler);
/* Sets "name:line: ..." as the error, unless there is one, and returns false. */
bool nh_nsight_fail(nh_nsight_file *file, size_t line, const char *format, ...) NH_PRINTF(3, 4);
/* Whether a row has from `least` to `most` cells and is not cut. `whole` says that its last cell
 * is complete or does not matter. A row that is not usable may have failed the file. */
bool nh_nsight_row_is_usable(nh_nsight_file *file, const nh_csv_record *row, int least, int most,
                             bool whole);
/* Call once the file is read, since any of its numbers may settle how this one reads. */
bool nh_nsight_value(nh_nsight_file *file, const nh_csv_number *number, size_t line,
                     const char *what, double *value);

/* Splits "name (unit)" or "name [unit]" in place. The unit is "" if there is none. */
const char *nh_nsight_split_unit(char *heading);
/* The power of ten that turns the unit into nanoseconds, or into bytes; -1 if it is no such unit.
 */
int nh_nsight_time_exponent(const char *unit);
int nh_nsight_size_exponent(const char *unit);

#endif

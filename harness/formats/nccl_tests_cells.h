/* The columns of nccl-tests' text table, which differ by release and flags, and a row's cells. */
#ifndef NH_FORMATS_NCCL_TESTS_CELLS_H
#define NH_FORMATS_NCCL_TESTS_CELLS_H

#include "formats/nccl_tests_table.h"

#define NH_TESTS_MAX_COLUMNS 64

typedef struct {
    struct {
        int kind;
        int placement;
    } columns[NH_TESTS_MAX_COLUMNS];
    size_t count; /* up to the last column that is read */
    bool cpu_time;
} nh_tests_layout;

/* Whether `line` is the header. `in_place_only` places a single group of columns. */
bool nh_tests_parse_header(const char *line, bool in_place_only, nh_tests_layout *layout);

/* Whether `line` begins with a size, a count and a type. */
bool nh_tests_begins_row(const char *line);
/* Whether those three stand anywhere in it. */
bool nh_tests_holds_row(const char *line);
/* Whether `line` begins with a figure. */
bool nh_tests_continues_row(const char *line);

typedef enum { NH_ROW_WHOLE, NH_ROW_SHORT, NH_ROW_BAD } nh_tests_row_state;

/* The last cell of a line that is not `terminated` counts only if it cannot have been cut. */
nh_tests_row_state nh_tests_parse_row(const nh_tests_layout *layout, const char *line,
                                      bool terminated, nh_tests_row *row, nh_error *cause);

#endif

/* Tables, their summaries and their charts, as data. docs/library.md has an example. This header
 * needs no CUDA. */
#ifndef NCCL_HARNESS_TABLE_H
#define NCCL_HARNESS_TABLE_H

#include <stddef.h>

typedef enum {
    NH_TYPE_INT,
    NH_TYPE_REAL, /* never negative */
    NH_TYPE_BOOL, /* written as true or false */
    NH_TYPE_BIT,  /* a boolean written as 1 or 0 */
    NH_TYPE_TEXT,
} nh_column_type;

enum {
    NH_COLUMN_KEY = 1 << 0,      /* with the other keys, the case and the rank, identifies a row */
    NH_COLUMN_OPTIONAL = 1 << 1, /* a file may lack the column, and a row the value */
    NH_COLUMN_BLANK = 1 << 2,    /* a row may lack the value */
    NH_COLUMN_SUM = 1 << 3,      /* an integer whose ranks are merged by sum, and not by maximum */
    NH_COLUMN_VERDICT = 1 << 4,  /* a boolean: false fails the case */
    NH_COLUMN_TRISTATE = 1 << 5, /* an integer that is -1, 0 or 1 */
    NH_COLUMN_EACH = 1 << 6,     /* a real of which each rank's value is kept; one in a table */
    /* Figures that are compared with a baseline, and drawn. The table's other keys name them. */
    NH_COLUMN_TIME = 1 << 7,    /* a real, in microseconds; it counts as NH_COLUMN_EACH too */
    NH_COLUMN_MEMORY = 1 << 8,  /* an integer, in bytes; a chart shows a table's first two */
    NH_COLUMN_SIZE = 1 << 9,    /* an integer: the bytes of payload at which they were taken */
    NH_COLUMN_SAMPLE = 1 << 10, /* an integer key that numbers their repeats */
    NH_COLUMN_UNSUMMARISED = 1 << 11, /* a summary that shares the table's columns leaves it out */
};

/* Use designated initialisers, here and below: later releases append fields. */
typedef struct {
    const char *name; /* lower-case letters, digits and '_', and capitals in a unit */
    nh_column_type type;
    unsigned flags;
    const char *help;
    const char *alias; /* another name that the reader accepts */
    /* In a summary: "X" for the source's column X, which by default has this column's name; "MiB
     * X"; or "quotient X Y". With "count", "median X", "p95 X" or "cv X", the rows that agree in
     * the summary's keys become one. "busbw X" is the bus bandwidth for the source's time X. Of an
     * earlier column X of the summary there are "algbw X", and "ratio X KEY=VALUE" to the row
     * that has that value; "ratio-of-others" leaves that row blank. */
    const char *formula;
    const char *first;   /* in a summary's key: the value that sorts before the others */
    const char *heading; /* of a column that the reports show, or of a figure among several */
    /* For a real, decimals and a suffix or a divisor: "0.00%", "0.0/1000". For an integer, "size".
     * For a boolean, "yes/no". For text, "OTHER TEXT if COLUMN". */
    const char *format;
    const char *blank; /* shown for no value, and for a real of 0 */
} nh_column_def;

enum {
    NH_TABLE_SPARSE = 1 << 0, /* a row need not come from every rank */
    NH_TABLE_TIMED = 1 << 1,  /* it has times, as any table with NH_COLUMN_TIME does */
    /* A summary takes the rows that every rank has, with no false verdict, unless it says this. */
    NH_TABLE_KEEPS_WRONG = 1 << 2,
    NH_TABLE_KEEPS_PARTIAL = 1 << 3,
    NH_TABLE_IN_CASE_ORDER = 1 << 4, /* and not by launch and key */
    NH_TABLE_NO_LAUNCHES = 1 << 5,   /* it takes all launches together */
    NH_TABLE_FINDING = 1 << 6,       /* the reports show it at their top */
    NH_TABLE_LONG = 1 << 7,          /* the terminal leaves it out, even if it is a finding */
};

/* A table that each rank writes with nh_record, or a summary of one. The harness adds the columns
 * `rank`, `case`, `meaningful`, `backend` and `launch` where they apply, up to 20 in all. */
typedef struct {
    size_t table_size; /* these four are set by NH_COLUMNS */
    size_t column_size;
    const nh_column_def *columns;
    size_t column_count;
    const char *name;
    const char *help;
    unsigned flags;
    const char *source;      /* makes it a summary, of this earlier table */
    const char *where;       /* it takes only the source's rows with these values: "a=1,b!=text" */
    const char *collective;  /* for bus bandwidths: a name from collectives.h */
    const char *title;       /* of a summary in the reports, or of a table's chart; NULL for none */
    const char *note;        /* below a summary */
    const char *shown_where; /* the reports show only the summary's rows with these values */
    /* The times that a chart draws, and their labels: "direct=AR,decomposed=RS+AG". By default it
     * draws all. The first gets a heat map, and is the one that runs `collective` itself. */
    const char *lines;
} nh_table_def;

/* The first initialiser of a table, from an array of nh_column_def. */
#define NH_COLUMNS(array)                                                                          \
    .table_size = sizeof(nh_table_def), .column_size = sizeof(nh_column_def), .columns = (array),  \
    .column_count = sizeof(array) / sizeof((array)[0])

#endif

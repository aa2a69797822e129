/* Command-line parsing from a table, which also yields the help text. */
#ifndef NH_BASE_OPTIONS_H
#define NH_BASE_OPTIONS_H

#include "base/text.h"

typedef enum {
    NH_OPTION_FLAG, /* bool */
    NH_OPTION_INT,  /* int64_t, within min and max */
    NH_OPTION_SIZE, /* int64_t, within min and max; "64K" or "1.5G" */
    NH_OPTION_REAL, /* double, within min and max */
    NH_OPTION_TEXT, /* const char *, not empty */
    NH_OPTION_LIST, /* nh_strings; the option may be repeated */
} nh_option_kind;

typedef struct {
    const char *name;       /* without the dashes */
    const char *value_name; /* for the help text; NULL for a flag */
    const char *help;
    nh_option_kind kind;
    char letter;   /* of the short form, or 0 */
    bool once;     /* an integer that starts at 0, and may not be given two values */
    size_t offset; /* of the field in the caller's struct */
    double min;
    double max;
} nh_option;

/* A row of a table of options, for the struct that the file names as NH_OPTIONS. */
#define NH_OPTION(name_, kind_, field, value_name_, ...)                                           \
    {                                                                                              \
        .name = (name_), .kind = NH_OPTION_##kind_, .offset = offsetof(NH_OPTIONS, field),         \
        .value_name = (value_name_), .help = __VA_ARGS__                                           \
    }

typedef struct nh_syntax {
    const char *usage; /* or the heading, in a continuation */
    const char *examples[3];
    const struct nh_syntax *continuation;
    const nh_option *options;
    size_t option_count;
} nh_syntax;

/* Accepts "--name VALUE", "--name=VALUE", "-n VALUE" and "-nVALUE". Other words, and all after
 * "--", are operands. */
bool nh_options_parse(const nh_syntax *syntax, int argc, char *const *argv, void *values,
                      nh_strings *operands, nh_error *error);
/* Prints the help text if the arguments hold -h or --help, and says whether they did. */
bool nh_options_help(const nh_syntax *syntax, int argc, char *const *argv);

#endif

/* Variants: named settings, each applied to a fresh worker process. */
#ifndef NH_RUN_VARIANT_H
#define NH_RUN_VARIANT_H

#include "base/text.h"

typedef struct {
    nh_strings names;
    nh_strings settings; /* of each, as KEY=VALUE,... */
} nh_variants;

/* Reads the values of --variant. A lone variant gets an unchanged one in front to compare with. */
bool nh_variants_parse(const nh_strings *specs, nh_variants *variants, nh_error *error);
void nh_variants_free(nh_variants *variants);

bool nh_variant_is_name(const char *name);
/* Whether the library that the settings name, if any, is there. */
bool nh_variant_check(const char *settings, nh_error *error);
/* Changes this process's environment, for the program that it becomes next. */
bool nh_variant_apply(const char *settings, nh_error *error);

/* Settings as reports may show them, without values that may be secrets. */
void nh_text_add_shown_settings(nh_text *text, const char *settings);
/* A word of the command line as a shell word, and likewise if it gives one of the variants'
 * `specs`. */
void nh_text_add_shown_word(nh_text *text, const char *word, const nh_strings *specs);

#endif

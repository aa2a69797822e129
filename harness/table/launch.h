/* A case that runs more than once is named CASE@VARIANT.LAUNCH, as in "mine/sum@old.3".
 * Each launch is a fresh process; those of one number are neighbours in time, and so a pair. */
#ifndef NH_TABLE_LAUNCH_H
#define NH_TABLE_LAUNCH_H

#include "base/text.h"

#define NH_VARIANT_NAME_SIZE 48
/* The variant of a run that has --launches and no --variant. */
#define NH_ONLY_VARIANT "base"

typedef struct {
    size_t case_length;                 /* of the name's part before the '@' */
    char variant[NH_VARIANT_NAME_SIZE]; /* empty for a case that runs once */
    int number;                         /* from 1 */
} nh_launch_id;

nh_launch_id nh_launch_of(const char *case_name);
/* Whether `case_name` is `base`, or a launch of it. */
bool nh_is_launch_of(const char *case_name, const char *base);
/* The "VARIANT.N" of a case's name, or "" if it runs once. */
const char *nh_launch_label(const char *case_name);

#endif

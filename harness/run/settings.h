/* NCCL's settings: which are in force, and what the harness knows about each. */
#ifndef NH_RUN_SETTINGS_H
#define NH_RUN_SETTINGS_H

#include "base/text.h"

/* Adds NAME=VALUE, sorted, for each NCCL_* variable and each other that may be shown. As in NCCL,
 * the environment beats the user's configuration file, which beats /etc/nccl.conf. */
void nh_settings_read(nh_strings *settings);

/* These take NAME or NAME=VALUE. */

/* Any other may hold a secret, and its value appears in no output. */
bool nh_setting_may_be_shown(const char *setting);
/* One that must be the same on every rank. */
bool nh_setting_is_common(const char *setting);
/* One that a site needs in order to connect at all. */
bool nh_setting_connects(const char *setting);

/* Leaves only the NCCL_* variables that connect, and hides the user's configuration file. */
void nh_settings_clear_tuning(void);

NH_PRINTF(2, 3) void nh_setenv(const char *name, const char *format, ...);

#endif

/* NCCL's settings: which are in force, and what the harness knows about each. */
#ifndef NH_RUN_SETTINGS_H
#define NH_RUN_SETTINGS_H

#include "base/text.h"

#define NH_NOT_SHOWN "(not shown)"

/* Adds NAME=VALUE, sorted, for each NCCL_* variable and each other that is recorded. As in NCCL,
 * the environment beats the user's configuration file, which beats /etc/nccl.conf. */
void nh_settings_read(nh_strings *settings);

/* These take NAME or NAME=VALUE. */

/* Any other may hold a secret, and its value appears in no output. */
bool nh_setting_may_be_shown(const char *setting);
/* Those, and by name alone the other settings of libfabric, UCX and the OFI plugin. */
bool nh_setting_is_recorded(const char *setting);
/* One that picks an interface, an adapter or a GID. */
bool nh_setting_chooses_network(const char *setting);
/* One that must be the same on every rank. */
bool nh_setting_is_common(const char *setting);
/* One of NCCL's that nh_settings_clear_tuning leaves. */
bool nh_setting_is_kept(const char *setting);

/* NCCL would fill an unset variable from its configuration files. One that is there gets a value
 * that limits nothing, or the file's own if there is no such value. */
void nh_setting_unset(const char *name);
/* Unsets the known tuning settings. A network may need any of the others. */
void nh_settings_clear_tuning(void);

NH_PRINTF(2, 3) void nh_setenv(const char *name, const char *format, ...);

#endif

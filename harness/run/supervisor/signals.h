/* Interruptions, crashes of an in-process case, and the alarm behind calls that can block. */
#ifndef NH_RUN_SUPERVISOR_SIGNALS_H
#define NH_RUN_SUPERVISOR_SIGNALS_H

#include "base/text.h"

#include <signal.h>

/* A crash's cause is a fatal signal or a call of exit, numbered from 0. */
#define NH_CRASH_CAUSES 6

/* Call from the supervisor's thread. Restoring gives the program its own handlers back. */
void nh_signals_install(void);
void nh_signals_restore(void);
/* SIGTERM, SIGINT and SIGHUP: those that interrupt a run. */
void nh_interrupt_signals(sigset_t *set);
/* The interrupting signal that has come, or 0. */
int nh_interrupted(void);
/* "SIGSEGV", or "signal 34". */
void nh_text_add_signal(nh_text *text, int signal_number);
/* "interrupted by SIGTERM". */
void nh_text_add_interruption(nh_text *text, int signal_number);

void nh_text_add_crash_cause(nh_text *text, int cause);
/* After a crash the heap cannot be trusted, so each cause's CSV row is made beforehand, and the
 * handler only writes it to `fd`. With -1 it writes none. */
void nh_crash_prepare(int cause, const nh_text *row);
void nh_crash_arm(int fd);
/* The cause of the crash that has happened, or -1. `written` says whether its row was. */
int nh_crashed(bool *written);

/* Unless disarmed in time, prints `message`, a literal, and ends the process. */
void nh_alarm_arm(double seconds, int exit_code, const char *message);
void nh_alarm_disarm(void);

#endif

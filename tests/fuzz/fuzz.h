/* The entry points that libFuzzer (libfuzzer.c) and the seeded tests (seeded.c) share. Each takes
 * any bytes, and aborts if a property does not hold. */
#ifndef NH_TESTS_FUZZ_H
#define NH_TESTS_FUZZ_H

#include "base/text.h"
#include "cli/commands.h"

#define FUZZ_TARGETS(X)                                                                            \
    X(csv) X(numbers) X(ranks) X(options) X(reduce) X(analyze) X(audit) X(ncu) X(nsys) X(diagnose)

/* The input is terminated, and may hold NUL bytes too. */
typedef void fuzz_target(const nh_text *input);
#define FUZZ_DECLARE(name) fuzz_target fuzz_##name;
FUZZ_TARGETS(FUZZ_DECLARE)

#define CHECK(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz_fail(const char *file, int line, const char *condition);

/* Makes a scratch folder the working one, and takes over `stdout` and `stderr`. */
fuzz_target *fuzz_start(const char *name);
/* Empties the scratch folder. */
void fuzz_clear(void);
void fuzz_write(const char *path, const nh_text *content);

/* Several files as one text, the way `tail -n +1 FILE...` prints them. */
void fuzz_each_file(const nh_text *bundle, void (*take)(const char *path, const nh_text *content));

/* Runs a command in this process, with the blank-separated `words`, and returns its exit code. */
int fuzz_command(nh_command command, const char *words);
/* The same, and checks that a report is JSON. */
int fuzz_json_command(nh_command command, const char *words);

/* forms.c */
bool fuzz_is_json(const nh_text *text);
bool fuzz_is_xml(const nh_text *text);

#endif

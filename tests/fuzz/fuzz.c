#include "fuzz.h"

#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

static char *scratch;
static nh_text printed;

void fuzz_fail(const char *file, int line, const char *condition)
{
    dprintf(STDERR_FILENO, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

static int remove_below_top(const char *path, const struct stat *info __attribute__((unused)),
                            int kind __attribute__((unused)), struct FTW *place)
{
    return place->level ? remove(path) : 0;
}

void fuzz_clear(void)
{
    CHECK(nftw(scratch, remove_below_top, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void remove_scratch(void)
{
    fuzz_clear();
    rmdir(scratch);
}

fuzz_target *fuzz_start(const char *name)
{
#define ENTRY(name) {#name, fuzz_##name},
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {FUZZ_TARGETS(ENTRY)};
    size_t at = 0;
    while (at < NH_COUNT(targets) && (!name || strcmp(targets[at].name, name) != 0))
        at++;
    CHECK(at < NH_COUNT(targets));

    const char *base = getenv("TMPDIR");
    char *pattern = nh_path_join(base ? base : "/tmp", "nccl-harness-fuzz.XXXXXX");
    CHECK(mkdtemp(pattern) && (scratch = realpath(pattern, NULL)) && chdir(scratch) == 0);
    free(pattern);
    atexit(remove_scratch);
    /* Descriptor 2 stays, for the sanitizers and for fuzz_fail. */
    FILE *capture = tmpfile();
    CHECK(capture && dup2(fileno(capture), STDOUT_FILENO) >= 0 && fclose(capture) == 0);
    CHECK((stderr = fopen("/dev/null", "we")));
    return targets[at].run;
}

void fuzz_write(const char *path, const nh_text *content)
{
    nh_error error;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = strndup(path, (size_t)(slash - path));
        nh_make_directories(folder, &error);
        free(folder);
    }
    nh_replace_file(".", path, content, &error); /* a made-up name may be a folder's */
}

/* If `line` is a heading whose name stays inside the scratch folder, the name's length. */
static size_t heading_name_length(const char *line)
{
    if (strncmp(line, "==> ", 4) != 0 || line[4] == '/')
        return 0;
    size_t length = strspn(line + 4, NAME_CHARACTERS);
    bool proper = strncmp(line + 4 + length, " <==\n", 5) == 0 && length < 200;
    return proper && !memmem(line + 4, length, "..", 2) ? length : 0;
}

void fuzz_each_file(const nh_text *bundle, void (*take)(const char *path, const nh_text *content))
{
    nh_text path = {0};
    nh_text content = {0};
    for (const char *line = bundle->data, *end = line + bundle->length, *next;; line = next) {
        size_t length = heading_name_length(line);
        if ((length || line == end) && path.length)
            take(path.data, &content);
        if (line == end)
            break;
        next = memchr(line, '\n', (size_t)(end - line));
        next = next ? next + 1 : end;
        nh_text_append(&content, line, (size_t)(next - line));
        if (length) {
            nh_text_clear(&path);
            nh_text_append(&path, line + 4, length);
            nh_text_clear(&content);
        }
    }
    nh_text_free(&path);
    nh_text_free(&content);
}

int fuzz_command(nh_command command, const char *words)
{
    nh_strings arguments = {0};
    nh_strings_split(&arguments, words, ' ');
    CHECK(ftruncate(STDOUT_FILENO, 0) == 0 && lseek(STDOUT_FILENO, 0, SEEK_SET) == 0);
    nh_error error = {0};
    int exit_code = command.run((int)arguments.count, arguments.items, &error);
    if (exit_code == NH_REFUSED) {
        CHECK(*error.message);
        exit_code = NH_EXIT_USAGE;
    }
    nh_strings_free(&arguments);
    CHECK(fflush(stdout) == 0);

    char block[1 << 16];
    nh_text_clear(&printed);
    nh_text_add(&printed, "");
    for (ssize_t size;
         (size = pread(STDOUT_FILENO, block, sizeof(block), (off_t)printed.length)) > 0;)
        nh_text_append(&printed, block, (size_t)size);
    CHECK(!memchr(printed.data, '\033', printed.length)); /* it would command the terminal */
    CHECK(exit_code != NH_EXIT_PASS || printed.length);
    return exit_code;
}

int fuzz_json_command(nh_command command, const char *words)
{
    int exit_code = fuzz_command(command, words);
    CHECK(!printed.length || fuzz_is_json(&printed));
    return exit_code;
}

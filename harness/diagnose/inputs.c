#include "diagnose/inputs.h"

#include "base/files.h"
#include "base/memory.h"
#include "formats/run_directory.h"
#include "journal/progress_file.h"
#include "journal/ring.h"

#include <string.h>

/* Source code quotes error messages, and a checkpoint is too long to read. */
static bool may_be_log(const char *path, nh_input *input)
{
    static const char *const others[] = {".py",   ".ipynb", ".c",   ".cc",     ".cpp",
                                         ".cu",   ".h",     ".sh",  ".sbatch", ".md",
                                         ".html", ".yaml",  ".yml", ".tsv",    NH_PROGRESS_SUFFIX};
    enum { SAMPLE_BYTES = 4096, MOST_CONTROLS = 8 };
    for (size_t i = 0; i < NH_COUNT(others); i++)
        if (nh_has_suffix(path, others[i]))
            return false;
    const char *bytes;
    size_t size = nh_input_peek(input, SAMPLE_BYTES, &bytes);
    int controls = 0;
    for (size_t i = 0; i < NH_MIN(size, SAMPLE_BYTES); i++)
        controls += (bytes[i] > 0 && bytes[i] < '\a') || (bytes[i] > '\r' && bytes[i] < '\033');
    return controls <= MOST_CONTROLS;
}

static bool read_log(const char *path, bool named, nh_log_events *events, nh_error *error)
{
    nh_input *input = nh_input_open(path, error);
    if (input && (named || may_be_log(path, input)))
        nh_log_events_read(events, input);
    return input && nh_input_close(input, error);
}

static void add_folder_of(const char *journal, nh_strings *journals)
{
    NH_AUTO_FREE char *folder = nh_strdup(journal);
    *strrchr(folder, '/') = '\0';
    if (!nh_strings_has(journals, folder))
        nh_strings_add(journals, folder);
}

/* The logs of a run directory hold the errors that its cases provoke, so only its journals count.
 */
static void read_folder(const char *folder, nh_log_events *events, nh_strings *journals,
                        nh_strings *unread)
{
    NH_AUTO(nh_strings) files = {0};
    nh_files_below(folder, journals ? nh_is_run_directory : NULL, &files, unread);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = files.items[i];
        nh_error error;
        if (nh_has_suffix(path, NH_RING_SUFFIX)) {
            if (journals)
                add_folder_of(path, journals);
        } else if (journals && nh_is_directory(path)) {
            if (nh_directory_has(path, "journal"))
                nh_strings_add(journals, path);
        } else if (!read_log(path, false, events, &error)) {
            nh_strings_add(unread, error.message);
        }
    }
}

bool nh_inputs_read(const nh_strings *paths, nh_log_events *events, nh_strings *journals,
                    nh_strings *unread, nh_error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        bool folder = nh_is_directory(path);
        if (journals && (folder ? nh_is_run_directory(path) : nh_has_suffix(path, NH_RING_SUFFIX)))
            nh_strings_add(journals, path);
        else if (folder)
            read_folder(path, events, journals, unread);
        else if (!read_log(path, true, events, error))
            return false;
    }
    nh_log_events_place(events);
    return true;
}

#ifndef NH_BASE_FILES_H
#define NH_BASE_FILES_H

#include "base/text.h"

/* "directory/name", for the caller to free. */
char *nh_path_join(const char *directory, const char *name);
/* Creates a directory and its parents; one that exists is fine. */
bool nh_make_directories(const char *path, nh_error *error);
/* Async-signal-safe. Sets errno on failure. */
bool nh_write_all(int fd, const void *bytes, size_t size);
/* Replaces directory/name in one step: a reader sees the old content or the new. */
bool nh_replace_file(const char *directory, const char *name, const nh_text *content,
                     nh_error *error);
/* Reads the whole of a text file, decoded as base/input.h says. */
bool nh_read_text_file(const char *path, size_t limit_bytes, nh_text *content, nh_error *error);
bool nh_is_directory(const char *path);
bool nh_directory_has(const char *directory, const char *name);
/* Adds the files in a folder and below it, as people number them, without hidden ones. A folder
 * for which `is_leaf` (may be NULL) holds is added and not entered. What cannot be read goes to
 * `problems`. A `path` that is no folder is added as it is. */
void nh_files_below(const char *path, bool (*is_leaf)(const char *folder), nh_strings *files,
                    nh_strings *problems);
bool nh_has_suffix(const char *path, const char *suffix);
/* Adds those of this directory alone, in no order. Sets errno on failure. */
bool nh_files_with_suffix(const char *directory, const char *suffix, nh_strings *paths);
bool nh_same_file(const char *a, const char *b);

#endif

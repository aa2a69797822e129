#include "run/entry/entry.h"

#include "base/memory.h"
#include "base/program.h"

#include <stdio.h>
#include <string.h>

static char **words;
static size_t word_count;

static void add_word(char *word)
{
    *NH_APPEND(words, word_count) = word;
}

static void read_words(int argc, char **argv)
{
    FILE *file = fopen("/proc/self/cmdline", "re");
    NH_AUTO_FREE char *word = NULL;
    size_t capacity = 0;
    while (file && getdelim(&word, &capacity, '\0', file) > 0)
        add_word(nh_strdup(word));
    if (file)
        fclose(file);
    if (!word_count)
        for (int i = 0; i < argc; i++)
            add_word(nh_strdup(argv[i]));
    add_word(NULL);
    word_count--;
}

/* Matches from the end, where a program's own arguments are least likely to be. */
static void name_program(int argc, char **argv)
{
    static nh_text program;
    NH_AUTO_FREE bool *passed_on = nh_calloc(word_count, sizeof(bool));
    size_t limit = word_count;
    for (int i = argc - 1; i > 0; i--) {
        size_t at = limit;
        while (at > 1 && strcmp(words[at - 1], argv[i]) != 0)
            at--;
        if (at > 1)
            passed_on[limit = at - 1] = true;
    }
    nh_text_clear(&program);
    for (size_t i = 0; i < word_count; i++) {
        if (passed_on[i])
            continue;
        nh_text_separate(&program, " ");
        nh_text_add_shell_word(&program, words[i]);
    }
    nh_own_program = nh_text_str(&program);
}

void nh_command_line_read(int argc, char **argv)
{
    if (!words)
        read_words(argc, argv);
    if (word_count && strcmp(basename(words[0]), NH_RUNNER_NAME) != 0)
        name_program(argc, argv);
}

char **nh_command_line(void)
{
    return words;
}

void nh_text_add_command_line(nh_text *text)
{
    for (size_t i = 0; i < word_count; i++) {
        nh_text_add(text, i ? " " : "");
        nh_text_add_shell_word(text, words[i]);
    }
}

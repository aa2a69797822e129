#include "base/exit_code.h"
#include "base/memory.h"
#include "base/options.h"
#include "cli/catalogue.h"
#include "cli/commands.h"
#include "run/select.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const nh_syntax syntax = {
    .usage = "nccl-harness list [PATTERN...]\n\nShows the cases that the patterns select, and what "
             "each checks.",
};

int nh_command_list(int argc, char **argv)
{
    if (nh_options_help(&syntax, argc, argv))
        return NH_EXIT_PASS;
    nh_strings names = {0};
    size_t width = 0;
    for (const nh_catalogue_entry *entry = nh_catalogue; entry->name; entry++) {
        nh_strings_add(&names, entry->name);
        width = NH_MAX(width, strlen(entry->name));
    }
    bool *selected = nh_calloc(names.count, sizeof(bool));
    nh_strings patterns = {0};
    nh_error error;
    bool ok = nh_options_parse(&syntax, argc, argv, NULL, &patterns, &error) &&
              nh_select(&patterns, &names, selected, &error);
    if (!ok)
        nh_complain("%s", error.message);
    for (size_t i = 0; ok && i < names.count; i++) {
        if (!selected[i])
            continue;
        printf("%-*s  %s", (int)width, nh_catalogue[i].name, nh_catalogue[i].checks);
        if (nh_catalogue[i].min_ranks > 1)
            printf(" (from %d ranks)", nh_catalogue[i].min_ranks);
        putchar('\n');
    }
    free(selected);
    nh_strings_free(&patterns);
    nh_strings_free(&names);
    return ok ? NH_EXIT_PASS : NH_EXIT_USAGE;
}

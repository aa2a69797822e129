#include "cli/catalogue.h"
#include "cli/commands.h"
#include "run/select.h"

#include <stdio.h>
#include <string.h>

static const nh_syntax syntax = {
    .usage = "nccl-harness list [PATTERN...]\n\nShows the cases that the patterns select, and what "
             "each checks.",
    .examples = {"nccl-harness list", "nccl-harness list sweep 'group/nested-*'"},
};

static int run(int argc, char **argv, nh_error *error)
{
    NH_AUTO(nh_strings) names = {0};
    size_t width = 0;
    for (const nh_catalogue_entry *entry = nh_catalogue; entry->name; entry++) {
        nh_strings_add(&names, entry->name);
        width = NH_MAX(width, strlen(entry->name));
    }
    NH_AUTO_FREE bool *selected = nh_calloc(names.count, sizeof(bool));
    NH_AUTO(nh_strings) patterns = {0};
    bool ok = nh_options_parse(&syntax, argc, argv, NULL, &patterns, error) &&
              nh_select(&patterns, &names, selected, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        if (!selected[i])
            continue;
        printf("%-*s  %s", (int)width, nh_catalogue[i].name, nh_catalogue[i].checks);
        if (nh_catalogue[i].min_ranks > 1)
            printf(" (from %d ranks)", nh_catalogue[i].min_ranks);
        putchar('\n');
    }
    return ok ? NH_EXIT_PASS : NH_REFUSED;
}

const nh_command nh_command_list = {&syntax, run};

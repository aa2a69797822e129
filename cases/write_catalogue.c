/* Build step: writes the built-in cases as C, so that `list` needs no CUDA, NCCL or MPI library. */
#include "suites.h"

#include <stdio.h>

static void put_literal(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++)
        fprintf(out, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    fputc('"', out);
}

int main(int argc, char **argv)
{
    static const nh_suite_def *const suites[] = NH_BUILT_IN_SUITES;
    FILE *out = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!out) {
        fputs("write_catalogue: give one file that can be written\n", stderr);
        return 1;
    }
    fputs("#include \"cli/catalogue.h\"\n\nconst nh_catalogue_entry nh_catalogue[] = {\n", out);
    for (size_t s = 0; s < sizeof(suites) / sizeof(nh_suite_def *); s++) {
        for (size_t i = 0; i < suites[s]->case_count; i++) {
            const nh_case_def *def = &suites[s]->cases[i];
            fprintf(out, "    {\"%s/%s\", ", suites[s]->name, def->name);
            put_literal(out, def->checks);
            fprintf(out, ", %d},\n", def->min_ranks);
        }
    }
    fputs("    {0},\n};\n", out);
    return fclose(out) != 0;
}

#include "diagnose/site.h"

#include "base/elf_file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Adds nothing if addr2line is not installed. */
static void ask_addr2line(const nh_site *site, nh_text *answer)
{
    char address[32];
    snprintf(address, sizeof(address), "0x%" PRIx64, site->offset);
    char *arguments[] = {"addr2line", "-C", "-f", "-e", site->module, address, NULL};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    bool started = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char piece[512];
    for (ssize_t got; (got = read(ends[0], piece, sizeof(piece))) > 0;)
        nh_text_append(answer, piece, (size_t)got);
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
}

/* Without line numbers addr2line names the nearest symbol, even one that ends earlier. */
static void read_symbols(nh_site *site)
{
    nh_elf elf;
    if (!nh_elf_open(site->module, &elf))
        return;
    NH_AUTO(nh_text) answer = {0};
    NH_AUTO(nh_strings) lines = {0};
    ask_addr2line(site, &answer);
    nh_strings_split(&lines, nh_text_str(&answer), '\n');
    const char *function = nh_elf_function_at(&elf, site->offset);
    if (lines.count == 2) {
        char *remark = strstr(lines.items[1], " (discriminator");
        if (remark)
            *remark = '\0';
        const char *line = strrchr(lines.items[1], ':');
        if (line && line[1] >= '1' && line[1] <= '9')
            site->source = nh_strdup(lines.items[1]);
        if ((function || site->source) && lines.items[0][0] != '?')
            function = lines.items[0];
    }
    site->function = function ? nh_strdup(function) : NULL;
    nh_elf_close(&elf);
}

static bool is_same_build(const nh_module *module)
{
    struct stat info;
    return module->path[0] == '/' && stat(module->path, &info) == 0 &&
           info.st_size == module->size_bytes && info.st_mtime == module->modified_s;
}

const nh_site *nh_site_find(nh_site **known, const nh_journal_file *file, const nh_call *call)
{
    uint64_t index = (call->site >> NH_SITE_BITS) - 1;
    const nh_module *module = index < file->module_count ? &file->modules[index] : NULL;
    uint64_t return_address = call->site & ((UINT64_C(1) << NH_SITE_BITS) - 1);
    uint64_t offset = return_address - (return_address > 0);
    bool stale = module && !is_same_build(module);
    for (const nh_site *site = *known; site; site = site->next)
        if (site->offset == offset && site->stale == stale &&
            strcmp(site->module ? site->module : "", module ? module->path : "") == 0)
            return site;
    nh_site *site = nh_calloc(1, sizeof(*site));
    *site = (nh_site){.next = *known,
                      .module = module ? nh_strdup(module->path) : NULL,
                      .offset = offset,
                      .stale = stale};
    if (module && !stale)
        read_symbols(site);
    return *known = site;
}

void nh_sites_free(nh_site *known)
{
    while (known) {
        nh_site *next = known->next;
        free(known->module);
        free(known->function);
        free(known->source);
        free(known);
        known = next;
    }
}

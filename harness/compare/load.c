#include "compare/load.h"

#include "base/exit_code.h"
#include "base/files.h"
#include "base/memory.h"
#include "compare/collection.h"
#include "compare/regression_check.h"
#include "formats/nccl_tests.h"
#include "formats/run_directory.h"
#include "reduce/run_of_summary.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    nh_run_set *set;
    const nh_run_set *latest; /* NULL unless this is a baseline */
    const char *variant;      /* NULL unless the path names one */
    bool regressed;           /* the run last read did, against its own --baseline */
    bool looked_slower;       /* or at least looked slower */
    bool stray;               /* the file last read is not nccl-tests' at all */
    nh_error *error;
} loader;

static const nh_run *find_run(const nh_run_set *set, const char *path)
{
    for (size_t i = 0; set && i < set->run_count; i++)
        if (nh_same_file(set->runs[i].origin, path))
            return &set->runs[i];
    return NULL;
}

static bool is_another_variant(const nh_run *run, const char *variant)
{
    return run->variant && variant && strcmp(run->variant, variant) != 0;
}

static bool is_latest(const nh_run_set *latest, const char *path, const char *variant)
{
    const nh_run *run = find_run(latest, path);
    return run && !is_another_variant(run, variant);
}

static bool find_variant(const loader *l, const char *path, const nh_manifest *manifest,
                         size_t *index)
{
    NH_AUTO(nh_strings) names = {0};
    NH_AUTO(nh_text) list = {0};
    nh_variants_of(manifest, &names);
    bool found = !l->variant && names.count == 1;
    for (size_t i = 0; i < names.count; i++) {
        nh_text_printf(&list, "%s%s", i ? ", " : "", names.items[i]);
        if (l->variant && strcmp(l->variant, names.items[i]) == 0) {
            *index = i;
            found = true;
        }
    }
    if (!found && l->variant)
        nh_error_set(l->error, "%s has no variant '%s', only %s", path, l->variant, list.data);
    else if (!found)
        nh_error_set(l->error, "%s has the variants %s; name one, as in %s@%s", path, list.data,
                     path, names.items[0]);
    return found;
}

static void take_variant(loader *l, const char *path, nh_summary *summary, size_t index)
{
    nh_run_set *from = &summary->variants[index];
    for (size_t i = 0; i < summary->comparison_count; i++) {
        const nh_comparison *own = &summary->comparisons[i];
        if (own->sets[NH_BASELINE] == summary->baseline && own->sets[NH_NEW] == from) {
            l->regressed = own->exit_code == NH_EXIT_REGRESSION;
            l->looked_slower = own->looks_slower;
        }
    }
    NH_AUTO(nh_text) name = {0};
    nh_text_printf(&name, "%s%s%s", path, l->variant ? "@" : "", l->variant ? l->variant : "");
    nh_run *run = nh_run_set_add_run(l->set, name.data);
    char *own_name = run->name;
    *run = from->runs[0];
    from->runs[0] = (nh_run){.name = run->name, .origin = run->origin};
    run->name = own_name;
    run->origin = nh_strdup(path);
    run->variant = l->variant ? nh_strdup(l->variant) : NULL;
    for (size_t i = 0; i < run->series_count; i++)
        nh_series_detach(&run->series[i]);
}

static bool load_run(loader *l, const char *path)
{
    NH_AUTO(nh_run_data) data = {0};
    size_t index = 0;
    bool ok =
        nh_run_data_load(path, &data, l->error) && find_variant(l, path, &data.manifest, &index);
    if (ok) {
        NH_AUTO(nh_summary) summary = {0};
        nh_summarise(&data, &summary);
        take_variant(l, path, &summary, index);
    }
    return ok;
}

/* A run that is named twice, or linked to as "latest", is still one sample. */
static bool load_one(loader *l, const char *path)
{
    l->looked_slower = l->stray = false;
    const nh_run *known = find_run(l->set, path);
    if (known)
        return !is_another_variant(known, l->variant) ||
               nh_error_set(l->error,
                            "two variants of %s are named together; compare them one by one", path);
    if (nh_is_directory(path))
        return load_run(l, path);
    if (l->variant)
        return nh_error_set(l->error, "%s is a file, and only a run directory has variants", path);
    nh_run *run = nh_run_set_add_run(l->set, path);
    run->origin = nh_strdup(path);
    if (nh_tests_read(path, NULL, run, l->error))
        return true;
    l->stray = run->stray;
    nh_run_set_remove_run(l->set, l->set->run_count - 1);
    return false;
}

/* "TIMESTAMP/path", so that they sort by age. */
static void add_dated(nh_strings *runs, const char *path)
{
    NH_AUTO(nh_manifest) manifest = {0};
    NH_AUTO_FREE char *file = nh_path_join(path, NH_MANIFEST_FILE);
    nh_manifest_read(file, &manifest, &(nh_error){0}); /* load_run reports a failure */
    const char *stamp = nh_manifest_get(&manifest, "timestamp_utc");
    nh_strings_printf(runs, "%.*s/%s", stamp ? (int)strcspn(stamp, "/") : 0, stamp ? stamp : "",
                      path);
}

static bool list_folder(const loader *l, const char *folder, nh_strings *runs, nh_strings *files)
{
    DIR *directory = opendir(folder);
    if (!directory)
        return nh_error_set(l->error, "cannot read %s: %s", folder, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(directory));) {
        NH_AUTO_FREE char *path = nh_path_join(folder, entry->d_name);
        struct stat info;
        if (*entry->d_name != '.' && stat(path, &info) == 0 &&
            !is_latest(l->latest, path, l->variant)) {
            if (S_ISREG(info.st_mode))
                nh_strings_add(files, path);
            else if (nh_is_run_directory(path))
                add_dated(runs, path);
        }
    }
    closedir(directory);
    nh_strings_sort(runs);
    nh_strings_sort(files);
    return true;
}

/* A night that regressed would widen the history until the regression passed. If all did, the
 * folder was begun to accept one, and the oldest stays. */
static bool load_history(loader *l, const char *folder, const nh_strings *runs)
{
    size_t first = l->set->run_count;
    size_t left = runs->count;
    while (left && l->set->run_count - first < NH_HISTORY_RUNS) {
        const char *path = strchr(runs->items[--left], '/') + 1;
        if (!load_one(l, path)) {
            if (!left && l->set->run_count == first)
                return false;
            nh_strings_printf(&l->set->warnings, "left out of the baseline: %s", l->error->message);
        } else if (l->looked_slower && (left || l->set->run_count > first + 1)) {
            nh_strings_printf(&l->set->warnings, "%s %s its own baseline, and is left out", path,
                              l->regressed ? "regressed against" : "looked slower than");
            nh_run_set_remove_run(l->set, l->set->run_count - 1);
        }
    }
    if (left)
        nh_strings_printf(&l->set->warnings, "the %zu oldest runs in %s are left out", left,
                          folder);
    return true;
}

/* Stray files are left out. One that is damaged, or that tells of a failure, is no stray. */
static bool load_files(loader *l, const nh_strings *files)
{
    size_t strays = 0;
    for (size_t i = 0; i < files->count; i++) {
        if (nh_has_json_twin(files->items[i]) || load_one(l, files->items[i]))
            continue;
        if (!l->stray || ++strays == files->count)
            return false;
        nh_strings_printf(&l->set->warnings, "left out: %s", l->error->message);
    }
    return true;
}

/* Beside run directories, files are taken to be job logs, which repeat the runs' own tables. */
static bool load_folder(loader *l, const char *folder)
{
    NH_AUTO(nh_strings) runs = {0};
    NH_AUTO(nh_strings) files = {0};
    bool ok = list_folder(l, folder, &runs, &files);
    if (ok && !runs.count && !files.count)
        ok = nh_error_set(l->error, "%s holds no %srun directory or nccl-tests output", folder,
                          l->latest ? "earlier " : "");
    if (ok && runs.count && l->latest)
        ok = load_history(l, folder, &runs);
    for (size_t i = 0; ok && !l->latest && i < runs.count; i++)
        ok = load_one(l, strchr(runs.items[i], '/') + 1);
    return ok && (runs.count || load_files(l, &files));
}

bool nh_history_is_new(const char *folder, const char *first_run)
{
    NH_AUTO_FREE char *parent = nh_path_join(first_run, "..");
    NH_AUTO(nh_run_set) own = {0};
    NH_AUTO(nh_run_set) earlier = {0};
    NH_AUTO(nh_strings) runs = {0};
    NH_AUTO(nh_strings) files = {0};
    nh_run_set_add_run(&own, first_run)->origin = nh_strdup(first_run);
    nh_error error;
    loader l = {.set = &earlier, .latest = &own, .error = &error};
    bool is_new =
        nh_same_file(parent, folder) && list_folder(&l, folder, &runs, &files) && !runs.count;
    for (size_t i = 0; is_new && i < files.count; i++)
        is_new = !load_one(&l, files.items[i]) && l.stray;
    return is_new;
}

static bool load_operand(loader *l, const char *operand)
{
    NH_AUTO_FREE char *path = nh_strdup(operand);
    char *at = strrchr(path, '@');
    struct stat info;
    l->variant = NULL;
    if (at && !strchr(at, '/') && stat(path, &info) != 0) {
        *at = '\0';
        l->variant = at + 1;
    }
    bool ok = stat(path, &info) == 0 ||
              nh_error_set(l->error, "cannot read %s: %s", operand, strerror(errno));
    if (ok)
        ok = S_ISDIR(info.st_mode) && !nh_is_run_directory(path) ? load_folder(l, path)
                                                                 : load_one(l, path);
    l->variant = NULL;
    return ok;
}

bool nh_run_set_load_baseline(const nh_strings *paths, const nh_run_set *latest, nh_run_set *set,
                              nh_error *error)
{
    loader l = {.set = set, .latest = latest, .error = error};
    nh_text name = {0};
    nh_text_add(&name, paths->items[0]);
    if (paths->count > 1)
        nh_text_printf(&name, " and %zu more", paths->count - 1);
    set->name = name.data;
    bool ok = true;
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = load_operand(&l, paths->items[i]);
    /* A glob for the baseline may have caught the new run, which would then vouch for itself. */
    for (size_t i = set->run_count; ok && i-- && set->run_count > 1;)
        if (is_latest(latest, set->runs[i].origin, set->runs[i].variant))
            nh_run_set_remove_run(set, i);
    if (ok && set->run_count && is_latest(latest, set->runs[0].origin, set->runs[0].variant))
        nh_strings_printf(&set->warnings,
                          "%s is both the baseline and the new run, and so is compared with itself",
                          set->runs[0].name);
    return ok;
}

bool nh_run_set_load(const nh_strings *paths, nh_run_set *set, nh_error *error)
{
    return nh_run_set_load_baseline(paths, NULL, set, error);
}

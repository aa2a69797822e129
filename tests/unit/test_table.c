#include "unit.h"

#include "base/memory.h"
#include "table/table_set.h"

#define COLUMNS(...) NH_COLUMNS(((const nh_column_def[]){__VA_ARGS__}))
#define SUMMARY(...) COLUMNS(__VA_ARGS__), .name = "summary", .source = "samples"

static const nh_column_def sample_columns[] = {
    {.name = "mode", .type = NH_TYPE_TEXT, .flags = NH_COLUMN_KEY, .help = "a=b, \"c\""},
    {.name = "time_us", .type = NH_TYPE_REAL, .flags = NH_COLUMN_TIME},
};
static const nh_table_def samples = {NH_COLUMNS(sample_columns), .name = "samples"};

static void expect_refusal(const nh_table_def *def, const char *cause)
{
    nh_table_set set = {0};
    nh_error error;
    assert_true(nh_table_set_add(&set, &samples, &error));
    assert_false(nh_table_set_add(&set, def, &error));
    assert_contains(error.message, cause);
    assert_int_equal(set.own_count, 1);
    nh_table_set_free(&set);
}
#define REFUSED(cause, ...) expect_refusal(&(nh_table_def){__VA_ARGS__}, cause)

TEST(a_bad_table_is_refused_with_the_cause)
{
    REFUSED("needs NH_COLUMNS", .name = "t");
    REFUSED("needs a name", COLUMNS({.name = "a"}));
    REFUSED("needs a name", COLUMNS({.name = "a"}), .name = "../t");
    REFUSED("taken", COLUMNS({.name = "a"}), .name = "samples");
    REFUSED("taken", COLUMNS({.name = "a"}), .name = "cases");
    REFUSED("column a twice", COLUMNS({.name = "a"}, {.name = "a"}), .name = "t");
    REFUSED("each with a name", COLUMNS({.name = "a,b"}), .name = "t");
    REFUSED("flags of column a", COLUMNS({.name = "a", .flags = NH_COLUMN_TIME}), .name = "t");
    REFUSED("flags of column a",
            COLUMNS({.name = "a", .type = NH_TYPE_REAL, .flags = NH_COLUMN_KEY}), .name = "t");
    REFUSED("no collective 'all'", COLUMNS({.name = "a"}), .name = "t", .collective = "all");
}

TEST(a_bad_summary_is_refused_with_the_cause)
{
    REFUSED("no earlier table", COLUMNS({.name = "a"}), .name = "t", .source = "later");
    REFUSED("column a cannot be made", SUMMARY({.name = "a"}));
    REFUSED("column mode cannot be made", SUMMARY({.name = "mode", .type = NH_TYPE_INT}));
    REFUSED("column a cannot be made",
            SUMMARY({.name = "a", .type = NH_TYPE_REAL, .formula = "median mode"}));
    REFUSED("column a cannot be made",
            SUMMARY({.name = "a", .type = NH_TYPE_REAL, .formula = "mean time_us"}));
    REFUSED("column a cannot be made",
            SUMMARY({.name = "a", .type = NH_TYPE_REAL, .formula = "busbw time_us"}));
    REFUSED("a condition", SUMMARY({.name = "a", .formula = "count"}), .where = "kind=x");
    REFUSED("with a heading", SUMMARY({.name = "a", .formula = "count"}), .title = "Title");
}

TEST(the_harness_adds_its_columns_around_the_declared_ones)
{
    static const char *const names[] = {"rank", "mode", "time_us", "case", "meaningful", "backend"};
    nh_table table;
    nh_error error;
    assert_true(nh_table_make(&samples, NULL, &table, &error));
    assert_int_equal(table.column_count, NH_COUNT(names));
    for (size_t i = 0; i < NH_COUNT(names); i++)
        assert_string_equal(table.columns[i].name, names[i]);
}

TEST(a_declaration_comes_back_from_the_manifest)
{
    nh_table_set written = {0};
    nh_table_set read = {0};
    nh_manifest manifest = {0};
    nh_error error;
    const nh_table_def summary = {
        SUMMARY({.name = "p", .type = NH_TYPE_REAL, .formula = "p95 time_us"}), .where = "mode!=a"};
    assert_true(nh_table_set_add(&written, &samples, &error));
    assert_true(nh_table_set_add(&written, &summary, &error));
    nh_table_set_write(&written, &manifest);
    assert_true(nh_table_set_read(&read, &manifest, &error));
    nh_manifest_free(&manifest);

    const nh_table *table = nh_table_find(&read, "summary");
    assert_ptr_equal(table->source, nh_table_find(&read, "samples"));
    assert_int_equal(table->source->column_count, written.own[0]->column_count);
    assert_string_equal(table->source->columns[1].help, sample_columns[0].help);
    assert_string_equal(table->def.where, "mode!=a");
    assert_int_equal(table->steps[0].kind, NH_P95);
    assert_int_equal(table->steps[0].of, table->source->each);
    nh_table_set_free(&written);
    nh_table_set_free(&read);
}

/* A later release may give a suite a table with the name that a user chose. */
TEST(an_own_table_hides_a_suites)
{
    nh_table_set set = {0};
    nh_error error;
    assert_true(nh_table_set_add(
        &set, &(nh_table_def){NH_COLUMNS(sample_columns), .name = "timings"}, &error));
    assert_ptr_equal(nh_table_find(&set, "timings"), set.own[0]);
    assert_ptr_equal(nh_table_find(NULL, "timings"), nh_built_in("timings"));
    nh_table_set_free(&set);
}

TEST(a_declaration_from_headers_with_fewer_fields_is_read)
{
    static const struct {
        const char *name;
        nh_column_type type;
        unsigned flags;
    } columns[] = {{"a", NH_TYPE_TEXT, NH_COLUMN_KEY}, {"b", NH_TYPE_REAL, 0}};
    nh_table_def def = {.table_size = offsetof(nh_table_def, collective),
                        .column_size = sizeof(*columns),
                        .columns = (const nh_column_def *)columns,
                        .column_count = 2,
                        .name = "t",
                        .collective = "beyond the end"};
    nh_table_set set = {0};
    nh_error error;
    assert_true(nh_table_set_add(&set, &def, &error));
    assert_string_equal(set.own[0]->columns[2].name, "b");
    assert_null(set.own[0]->columns[1].help);
    nh_table_set_free(&set);
}

RUN_TESTS(T(a_bad_table_is_refused_with_the_cause), T(a_bad_summary_is_refused_with_the_cause),
          T(the_harness_adds_its_columns_around_the_declared_ones),
          T(a_declaration_comes_back_from_the_manifest), T(an_own_table_hides_a_suites),
          T(a_declaration_from_headers_with_fewer_fields_is_read))

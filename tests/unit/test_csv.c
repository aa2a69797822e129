#include "unit.h"

#include "table/csv_read.h"
#include "table/csv_write.h"

#define HEADER "rank,size_bytes,mode,cycle,duration_us,correct\n"

static nh_rows rows;
static nh_text faults;
static nh_error error;

static void take_row(void *context __attribute__((unused)), const nh_row *row)
{
    nh_rows_add(&rows, row);
}

static void take_fault(void *context __attribute__((unused)), nh_csv_fault fault, size_t line,
                       const char *cause)
{
    nh_text_printf(&faults, "%s %zu: %s", fault == NH_CSV_CUT ? "cut" : "bad", line, cause);
}

static bool read_bytes(const char *csv, size_t size)
{
    nh_rows_free(&rows);
    nh_text_free(&faults);
    return nh_csv_read(csv, size, &(nh_csv_sink){.row = take_row, .fault = take_fault}, &error);
}

static bool read_csv(const char *csv)
{
    return read_bytes(csv, strlen(csv));
}

TEST(files_as_people_save_them_give_the_same_row)
{
    const char *forms[] = {
        HEADER "1,1024,direct,0,12.5,True\n",
        HEADER "1,1024,direct,0,12.5,1",
        "RANK,Size Bytes,Mode,Cycle,Duration_us,Correct\r\n1,1024,direct,0,12.5,TRUE\r\n",
        "sep=;\nrank;size_bytes;mode;cycle;duration_us;correct\n1;1024;direct;0;12,5;true\n",
        "rank;SizeBytes;mode;cycle;duration-us;correct\n1;1.024;direct;0;12,50;WAHR\n",
        "```csv\n" HEADER "1,\"1,024\",direct\xc2\xa0,0,12.5,yes\n" HEADER "```\n",
        "My \"run\" of today\n,,,\n" HEADER "\n,,,,,\n \"1\" , 1024.0,direct,0,1.25E+01,true,,\n",
        "note\tcorrect\tduration_us\tcycle\tmode\tsize_bytes\trank\rhi\ttrue\t12."
        "5\t0\tdirect\t1024\t1\r",
    };
    for (size_t i = 0; i < sizeof(forms) / sizeof(forms[0]); i++) {
        assert_true(read_csv(forms[i]));
        assert_string_equal(nh_text_str(&faults), "");
        assert_int_equal(rows.count, 1);
        const nh_row *row = &rows.items[0];
        assert_ptr_equal(row->table, nh_built_in("timings"));
        assert_int_equal(nh_row_int(row, "rank"), 1);
        assert_int_equal(nh_row_int(row, "size_bytes"), 1024);
        assert_near(nh_row_real(row, "duration_us"), 12.5);
        assert_true(nh_row_is_correct(row));
    }
}

TEST(a_number_with_two_readings_follows_the_rest_of_the_file)
{
#define ROWS(first, second)                                                                        \
    "rank;size_bytes;mode;cycle;duration_us;correct\n0;8;direct;0;" first                          \
    ";1\n0;8;direct;1;" second ";1\n"
    const struct {
        const char *csv;
        double first;
        const char *fault;
    } cases[] = {
        {ROWS("1.234", "7,5"), 1234, ""},
        {ROWS("1.234", "7.5"), 1.234, ""},
        {ROWS("1,234", "1,000.5"), 1234, ""},
        {ROWS("1,234", "5,678"), 1.234, ""},
        {ROWS("1\xe2\x80\xaf"
              "234,5",
              "1'000"),
         1234.5, ""},
        {ROWS("12,34,567.5", "0.125"), 1234567.5, ""},
        {ROWS("7", "1.234"), 7, "bad 3: duration_us is '1.234', which may be 1.234 or 1234"},
        {ROWS("7,5", "7.5"), 7.5,
         "bad 3: duration_us is '7.5', which does not fit the decimal mark ',' of line 2"},
        {ROWS("7", "1,23,4"), 7, "bad 3: duration_us is '1,23,4'; expected a number"},
        {ROWS("7", "12 34"), 7, "bad 3: duration_us is '12 34'; expected a number"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_true(read_csv(cases[i].csv));
        assert_int_equal(rows.count, *cases[i].fault ? 1 : 2);
        assert_near(nh_row_real(&rows.items[0], "duration_us"), cases[i].first);
        assert_contains(nh_text_str(&faults), cases[i].fault);
    }
}

TEST(an_open_quote_is_blamed_on_its_own_line)
{
    assert_true(read_csv(HEADER "0,8,\"direct,0,1,true\n0,8,direct,1,1,true\n"));
    assert_int_equal(rows.count, 0);
    assert_contains(faults.data, "bad 2: a quote opens");
}

TEST(doubtful_rows_are_refused_with_line_and_cause)
{
    const char *cases[][2] = {
        {HEADER "0,1024,direct,0,nan,true\n", "bad 2: duration_us is 'nan'"},
        {HEADER "0,1024,direct,0,-1,true\n", "no measurement"},
        {HEADER "0,1024,direct,0,\"1,234\",true\n", "thousands"},
        {HEADER "0,1.000,direct,0,1,true\n", "size_bytes is '1.000'"},
        {HEADER "0,2.68E+08,direct,0,1,true\n", "all its digits"},
        {HEADER "0,1024,direct,0,1,maybe\n", "correct is 'maybe'"},
        {HEADER "0,1024,direct,0,1,\n", "correct is empty"},
        {HEADER "0,1024,direct,0,12,5,true\n", "7 cells where the header has 6"},
        {HEADER "-1,1024,direct,0,1,true\n", "rank -1"},
        {HEADER "0,1024,di\"rect,0,1,true\n", "quote"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
        assert_true(read_csv(cases[i][0]));
        assert_int_equal(rows.count, 0);
        assert_contains(faults.data, cases[i][1]);
    }
    static const char with_nul[] = HEADER "0,1024,direct,0,12\0"
                                          "34,true\n";
    assert_true(read_bytes(with_nul, sizeof(with_nul) - 1));
    assert_int_equal(rows.count, 0);
}

TEST(a_row_cut_anywhere_is_never_taken)
{
    const char *whole = "rank,name,correct,detail\n0,a,true,first\n0,b,true,\"second, longer\"\n";
    size_t last_row = (size_t)(strstr(whole, "0,b") - whole);
    for (size_t size = last_row + 1; size < strlen(whole) - 1; size++) {
        assert_true(read_bytes(whole, size));
        assert_int_equal(rows.count, 1);
        assert_contains(faults.data, "cut 3");
    }
}

TEST(a_near_header_says_what_it_lacks)
{
    assert_false(read_csv("rank,size_bytes,mode,cycle,correct\n0,1,direct,0,true\n"));
    assert_contains(error.message, "timings, but lacks column duration_us");
    assert_false(read_csv("rank,name,correct,detail,correct\n"));
    assert_contains(error.message, "repeats column correct");
}

TEST(text_stays_text_and_comes_back)
{
    const char *details[] = {"=1+1", "+x", "-2", "@cmd", "'quoted", "a,\"b\";=c", "'=both"};
    for (size_t i = 0; i < sizeof(details) / sizeof(details[0]); i++) {
        nh_row row = {.table = nh_built_in("contracts")};
        nh_row_set_int(&row, "rank", 0);
        nh_row_set_text(&row, "name", "n");
        nh_row_set_int(&row, "correct", 1);
        nh_row_set_text(&row, "detail", details[i]);
        nh_text csv = {0};
        nh_csv_add_header(&csv, row.table);
        nh_csv_add_row(&csv, &row);
        assert_null(strchr("=+-@", strstr(csv.data, "true,")[5]));
        assert_true(read_csv(csv.data));
        assert_string_equal(nh_row_text(&rows.items[0], "detail"), details[i]);
        nh_text_free(&csv);
    }
}

TEST(a_packed_row_comes_back_and_a_short_one_does_not)
{
    nh_row row = {.table = nh_built_in("timings")};
    nh_row_set_text(&row, "mode", "two\nlines");
    nh_row_set_real(&row, "duration_us", 0.1);
    nh_text bytes = {0};
    nh_row_pack(&row, &bytes);
    assert_false(nh_row_unpack(NULL, bytes.data, bytes.length - 1, &row));
    assert_true(nh_row_unpack(NULL, bytes.data, bytes.length, &row));
    assert_string_equal(nh_row_text(&row, "mode"), "two lines");
    assert_true(nh_row_real(&row, "duration_us") == 0.1);
    assert_false(nh_row_has(&row, "cycle"));
    nh_text_free(&bytes);
}

RUN_TESTS(T(files_as_people_save_them_give_the_same_row),
          T(a_number_with_two_readings_follows_the_rest_of_the_file),
          T(an_open_quote_is_blamed_on_its_own_line),
          T(doubtful_rows_are_refused_with_line_and_cause), T(a_row_cut_anywhere_is_never_taken),
          T(a_near_header_says_what_it_lacks), T(text_stays_text_and_comes_back),
          T(a_packed_row_comes_back_and_a_short_one_does_not))

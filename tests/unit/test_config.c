#include "suites.h"

#include "app/config.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

START_TEST(the_sample_file_lists_every_setting_with_its_default)
{
    static char sample[16384];
    ck_assert(file_read("config", "clvitals.conf", sample, sizeof sample));
    const char *name = NULL;
    const char *fallback = NULL;
    size_t count = 0;
    for (; (name = config_describe(count, &fallback)); count++) {
        const char *key = strchr(name, '.') + 1;
        char section[64];
        char line[128];
        snprintf(section, sizeof section, "\n[%.*s]\n", (int)(key - name - 1), name);
        snprintf(line, sizeof line, "\n#%s =%s%s\n", key, fallback[0] ? " " : "", fallback);
        const char *start = strstr(sample, section);
        ck_assert_msg(start && strstr(start, line), "%s", name);
    }
    ck_assert_uint_gt(count, 5);

    struct settings settings;
    struct error error;
    config_defaults(&settings);
    ck_assert(config_read(&settings, "config/clvitals.conf", &error));
    ck_assert_str_eq(settings.listen, "127.0.0.1:8080");
    config_free(&settings);
}
END_TEST

/* Reads one line of a file. NaN if it is refused, in which case the message must have the words. */
static double read_line(const char *line, size_t offset, const char *words)
{
    char path[] = "/tmp/clvitals-config-XXXXXX";
    int fd = mkstemp(path);
    ck_assert_int_eq(write(fd, line, strlen(line)), strlen(line));
    close(fd);
    struct settings settings;
    struct error error = {0};
    config_defaults(&settings);
    bool is_read = config_read(&settings, path, &error);
    unlink(path);
    double value = is_read ? *(double *)((char *)&settings + offset) : NAN;
    config_free(&settings);
    ck_assert_msg(is_read || strstr(error.message, words), "%s", error.message);
    return value;
}

START_TEST(a_value_is_read_as_it_was_meant_or_refused)
{
    enum {
        AGE = offsetof(struct settings, history_age_s),
        JOBS = offsetof(struct settings, history_size),
        SCHEDULE = offsetof(struct settings, schedule_s),
    };
    static const struct {
        const char *line;
        size_t offset;
        double value;
        const char *words;
    } rows[] = {
        {"[history]\nmax_age = 6M", AGE, NAN, "ambiguous"},
        {"[history]\nmax_age = 6 m", AGE, NAN, "ambiguous"},
        {"[history]\nmax_age = 6 months", AGE, NAN, "months in days"},
        {"[history]\nmax_age = 30", AGE, NAN, "with its unit"},
        {"[history]\nmax_age = 90 days", AGE, 90 * 86400, ""},
        {"[history]\nmax_age = '1w'", AGE, 7 * 86400, ""},
        {"[history]\nmax_age = 10min", AGE, 600, ""},
        {"[history]\nmax_jobs = 10.000", JOBS, NAN, "no point or comma"},
        {"[history]\nmax_jobs = 10,000", JOBS, NAN, "no point or comma"},
        {"[history]\nmax_jobs = 1e5", JOBS, 100000, ""},
        {"[bench]\nschedule = 6", SCHEDULE, NAN, "with its unit"},
        {"[bench]\nschedule = 1h30m", SCHEDULE, 5400, ""},
        {"[bench]\nschedule = 0", SCHEDULE, 0, ""},
        {"[sensors]\nsysfs_root = '/tmp'", JOBS, 10000, ""},
        {"[sensors]\nsysfs_root = /no/such", JOBS, NAN, "a directory that exists"},
        {"[sensors]\nproc_root =", JOBS, NAN, "a directory that exists"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        double value = read_line(rows[i].line, rows[i].offset, rows[i].words);
        ck_assert_msg(isnan(rows[i].value) ? isnan(value) : value == rows[i].value, "%s",
                      rows[i].line);
    }
}
END_TEST

START_TEST(a_time_is_read_in_each_of_its_forms)
{
    static const int64_t now_ms = 1798883100000; /* 2027-01-02T09:45:00Z */
    static const struct {
        const char *text;
        int64_t wall_ms; /* -1 if it is refused */
    } rows[] = {
        {"1798883100.5", 1798883100500},
        {"2h", 1798883100000 - 7200000},
        {"2027-01-02T09:45:00.120Z", 1798883100120},
        {" 2027-01-02t10:45+01:00 ", 1798883100000},
        {"2027-01-02 04:45", 1798883100000},
        {"2027-01-02", 1798883100000 - 17100000},
        {"2027-02-30", -1},
        {"2027-01-02 09:45 sharp", -1},
        {"-5", -1},
        {"", -1},
    };
    setenv("TZ", "EST5", 1);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int64_t wall_ms = -1;
        clock_parse(rows[i].text, now_ms, &wall_ms);
        ck_assert_msg(wall_ms == rows[i].wall_ms, "%s", rows[i].text);
    }
}
END_TEST

void add_config_tests(TCase *tests)
{
    tcase_add_test(tests, a_value_is_read_as_it_was_meant_or_refused);
    tcase_add_test(tests, a_time_is_read_in_each_of_its_forms);
    tcase_add_test(tests, the_sample_file_lists_every_setting_with_its_default);
}

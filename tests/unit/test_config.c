#include "suites.h"

#include "app/config.h"
#include "base/file.h"
#include "base/text.h"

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

void add_config_tests(TCase *tests)
{
    tcase_add_test(tests, the_sample_file_lists_every_setting_with_its_default);
}

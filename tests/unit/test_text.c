#include "suites.h"

#include "base/mem.h"
#include "base/message.h"
#include "base/text.h"
#include "http/prometheus.h"

#include <math.h>
#include <stdlib.h>

START_TEST(any_bytes_become_one_line_that_survives_json)
{
    static const unsigned char alphabet[] =
        "a \"\\\n\x7f\xc3\xa9\xed\xa0\x80\xf4\x90\xf8\xe2\x82\xac";
    uint32_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char bytes[24] = {0};
        for (size_t i = draw(&seed, sizeof bytes); i-- > 0;)
            bytes[i] = (char)alphabet[draw(&seed, sizeof alphabet - 1)];
        char clean[40];
        text_copy(clean, 1 + draw(&seed, sizeof clean), bytes);
        ck_assert(text_is_utf8(clean) && !strpbrk(clean, "\n\x7f\xf8"));

        struct buffer wire = {0};
        struct error error;
        message_put(&wire, message_new(clean));
        cJSON *message = message_take(&wire, &error);
        ck_assert(message && message_is(message, clean) && !wire.length);
        cJSON_Delete(message);
        buffer_free(&wire);
    }
}
END_TEST

START_TEST(only_unicode_is_utf8)
{
    ck_assert(text_is_utf8("a\xc3\xa9\xf0\x9f\x98\x80"));
    const char *bad[] = {"\xc3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                         "\xf8\x88\x80\x80\x80"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!text_is_utf8(bad[i]), "case %zu", i);
}
END_TEST

START_TEST(numbers_and_durations)
{
    double value = 0;
    ck_assert(text_to_number(" 1e7 \n", &value) && value == 1e7);
    ck_assert(text_to_seconds("1.5 M", &value) && value == 90);
    ck_assert(text_to_seconds("250ms", &value) && value == 0.25);
    const char *bad[] = {"", "nan", "inf", "1e999", "0x10", "1,000", "1 2", "s", "1 mss"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!text_to_number(bad[i], &value) && !text_to_seconds(bad[i], &value), "%s",
                      bad[i]);
}
END_TEST

START_TEST(a_message_is_whole_and_bounded)
{
    struct buffer wire = {0};
    struct error error;
    buffer_add(&wire, "{\"type\":");
    ck_assert(!message_take(&wire, &error) && !error.code);
    while (wire.length <= MESSAGE_MAX_BYTES)
        buffer_printf(&wire, "%4096s", "");
    ck_assert(!message_take(&wire, &error));
    ck_assert_str_eq(error.code, "too_large");
    buffer_free(&wire);
}
END_TEST

START_TEST(labels_are_escaped_and_the_unknown_is_absent)
{
    struct exposition out = {0};
    prometheus_family(&out, "empty", "gauge", "Nothing.");
    prometheus_series(&out, NULL, NAN);
    prometheus_family(&out, "m", "gauge", "Help.");
    prometheus_series(&out, LABELS("a", "x\"\\\ny", "b", "", "c", "z"), 5000000000000001);
    prometheus_series(&out, LABELS("b", ""), 0.25);
    ck_assert_str_eq(out.text.data, "# HELP m Help.\n# TYPE m gauge\n"
                                    "m{a=\"x\\\"\\\\\\ny\",c=\"z\"} 5000000000000001\nm 0.25\n");
    buffer_free(&out.text);
}
END_TEST

void add_text_tests(TCase *tests)
{
    tcase_add_test(tests, any_bytes_become_one_line_that_survives_json);
    tcase_add_test(tests, only_unicode_is_utf8);
    tcase_add_test(tests, numbers_and_durations);
    tcase_add_test(tests, a_message_is_whole_and_bounded);
    tcase_add_test(tests, labels_are_escaped_and_the_unknown_is_absent);
}

#include "suites.h"

#include "base/mem.h"
#include "http/access.h"

static bool may_write(bool from_loopback, const char *host)
{
    struct error error;
    return access_allows(&(struct access){0},
                         &(struct caller){.from_loopback = from_loopback, .host = host},
                         PRIVILEGE_RUN, &error);
}

START_TEST(a_peer_off_loopback_may_not_write)
{
    ck_assert(may_write(true, "localhost"));
    ck_assert(!may_write(false, "localhost"));
}
END_TEST

START_TEST(only_loopback_names_are_loopback_hosts)
{
    const char *good[] = {"LOCALHOST:8080", "127.0.0.1", "127.9.9.9:1", "[::1]:8080", "[::1]"};
    const char *bad[] = {NULL,
                         "",
                         "127.0.0.1.example",
                         "localhost:80@example",
                         "[::1",
                         "[::1]x",
                         "[::2]",
                         "128.0.0.1",
                         "0.0.0.0"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        ck_assert_msg(may_write(true, good[i]), "%s", good[i]);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!may_write(true, bad[i]), "case %zu", i);
}
END_TEST

START_TEST(each_caller_has_its_highest_privilege)
{
    static const char token[] = "0123456789abcdef";
    static const char bearer[] = "Bearer 0123456789abcdef";
    static const struct {
        bool has_token;
        struct caller caller;
        enum privilege highest;
    } rows[] = {
        {false, {.from_socket = true}, PRIVILEGE_RUN},
        {true, {.from_socket = true}, PRIVILEGE_RUN},
        {true, {.from_socket = true, .is_operator = true}, PRIVILEGE_FORCE},
        {false, {.from_loopback = true, .host = "localhost"}, PRIVILEGE_RUN},
        {false,
         {.from_loopback = true, .host = "localhost", .is_operator = true},
         PRIVILEGE_OPERATOR},
        {false,
         {.from_loopback = true,
          .host = "localhost",
          .is_operator = true,
          .forwarding_header = "Via"},
         PRIVILEGE_READ},
        {true, {.from_loopback = true, .host = "localhost", .is_operator = true}, PRIVILEGE_READ},
        {true, {.authorization = bearer}, PRIVILEGE_FORCE},
        {false, {.authorization = bearer}, PRIVILEGE_READ},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct access access = {0};
        if (rows[i].has_token)
            memcpy(access.token, token, sizeof token);
        for (enum privilege asked = PRIVILEGE_READ; asked <= PRIVILEGE_FORCE; asked++)
            ck_assert_msg(access_allows(&access, &rows[i].caller, asked, &(struct error){0}) ==
                              (asked <= rows[i].highest),
                          "row %zu, privilege %d", i, asked);
    }
}
END_TEST

void add_access_tests(TCase *tests)
{
    tcase_add_test(tests, each_caller_has_its_highest_privilege);
    tcase_add_test(tests, a_peer_off_loopback_may_not_write);
    tcase_add_test(tests, only_loopback_names_are_loopback_hosts);
}

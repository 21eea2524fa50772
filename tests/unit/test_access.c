#include "suites.h"

#include "base/mem.h"
#include "http/access.h"

static bool may_write(bool from_loopback, const char *host)
{
    struct error error;
    return access_may_write(&(struct access){.origins = ""}, &(struct caller){from_loopback, host},
                            &error);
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

void add_access_tests(TCase *tests)
{
    tcase_add_test(tests, a_peer_off_loopback_may_not_write);
    tcase_add_test(tests, only_loopback_names_are_loopback_hosts);
}

#include "suites.h"

#include "base/mem.h"
#include "base/text.h"
#include "kernels/random.h"

uint32_t draw(uint32_t *state, uint32_t limit)
{
    return random_word(1, ++*state, 0) % limit;
}

int main(void)
{
    mem_init();
    text_init();
    TCase *tests = tcase_create("unit");
    tcase_set_timeout(tests, 60);
    add_text_tests(tests);
    add_job_tests(tests);
    add_health_tests(tests);
    add_card_rule_tests(tests);
    add_event_rule_tests(tests);
    add_run_rule_tests(tests);
    add_verdict_tests(tests);
    add_stats_tests(tests);
    add_acceptance_tests(tests);
    add_access_tests(tests);
    add_config_tests(tests);
    add_gradient_tests(tests);
    add_screen_tests(tests);
    add_sensor_tests(tests);
    add_usage_tests(tests);
    Suite *suite = suite_create("clvitals");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}

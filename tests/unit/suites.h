#pragma once

#include <check.h>
#include <stdint.h>
#include <stdio.h>

/* Each adds one file's tests. */
void add_text_tests(TCase *tests);
void add_job_tests(TCase *tests);
void add_health_tests(TCase *tests);
void add_card_rule_tests(TCase *tests);
void add_event_rule_tests(TCase *tests);
void add_run_rule_tests(TCase *tests);
void add_verdict_tests(TCase *tests);
void add_stats_tests(TCase *tests);
void add_acceptance_tests(TCase *tests);
void add_access_tests(TCase *tests);
void add_config_tests(TCase *tests);
void add_gradient_tests(TCase *tests);
void add_screen_tests(TCase *tests);
void add_sensor_tests(TCase *tests);
void add_usage_tests(TCase *tests);

/* A seeded stream of numbers below a limit, for property tests. */
uint32_t draw(uint32_t *state, uint32_t limit);

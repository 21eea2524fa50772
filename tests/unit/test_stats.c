#include "suites.h"

#include "model/stats.h"

#include <math.h>

/* Fifty passes of 3 ms with 20 us of overhead each, on a device whose clock runs at this rate. */
static bool agree_at(double rate)
{
    struct sample samples[50];
    for (int i = 0; i < 50; i++) {
        double end_s = (i + 1) * 3.02e-3;
        samples[i] = (struct sample){3.02e-3, 3e-3 * rate, 100 + end_s, end_s * rate, 1};
    }
    return stats_timers_agree(samples, 50);
}

START_TEST(timestamps_count_only_at_the_hosts_rate)
{
    ck_assert(agree_at(1) && agree_at(1.0005));
    ck_assert(!agree_at(0.97) && !agree_at(1.03));
    ck_assert(!agree_at(42) && !agree_at(1.0 / 42) && !agree_at(0) && !agree_at(NAN));
}
END_TEST

START_TEST(the_median_ignores_an_outlier)
{
    struct spread spread = stats_spread((double[]){3, 1000, 1, 2}, 4);
    ck_assert(spread.median == 2.5 && spread.min == 1 && spread.max == 1000);
}
END_TEST

void add_stats_tests(TCase *tests)
{
    tcase_add_test(tests, timestamps_count_only_at_the_hosts_rate);
    tcase_add_test(tests, the_median_ignores_an_outlier);
}

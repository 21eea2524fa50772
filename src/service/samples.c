#include "service/samples.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

static int compare_times(const void *a, const void *b)
{
    int64_t first = ((const struct sample *)a)->point.time_s;
    int64_t second = ((const struct sample *)b)->point.time_s;
    return (first > second) - (first < second);
}

static void collect_card(const struct subject *subject, struct buffer *samples)
{
    struct recent_readings *recent = &subject->card->recent;
    for (size_t i = 0; i < MIN(recent->added, RECENT_SECONDS); i++) {
        if (!recent->points[i].is_unstored)
            continue;
        recent->points[i].is_unstored = false;
        struct sample sample = {.point = recent->points[i]};
        memcpy(sample.holder, subject->holder, sizeof sample.holder);
        buffer_append(samples, &sample, sizeof sample);
    }
}

void samples_collect(const struct subjects *subjects, struct batch *batch)
{
    struct buffer samples = {0};
    for (size_t i = 0; i < subjects->count; i++)
        if (subjects->items[i].card)
            collect_card(&subjects->items[i], &samples);
    batch->sample_count = samples.length / sizeof(struct sample);
    batch->samples = (void *)buffer_take(&samples);
    qsort(batch->samples, batch->sample_count, sizeof *batch->samples, compare_times);
}

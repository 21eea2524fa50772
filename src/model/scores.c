#include "model/scores.h"

#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

void scores_record(struct scores *scores, const struct run *run, int64_t wall_ms)
{
    if (run->result.status != RESULT_OK || run->job->request.force ||
        !params_are_default(&run->params))
        return;
    size_t at = 0;
    while (at < scores->count && (scores->items[at].workload != run->params.workload ||
                                  strcmp(scores->items[at].device_id, run->device_id) != 0))
        at++;
    if (at == scores->count)
        scores->items = mem_resize(scores->items, ++scores->count, sizeof *scores->items);
    struct score *score = &scores->items[at];
    *score = (struct score){"", run->params.workload, run->result.value, wall_ms};
    memcpy(score->device_id, run->device_id, ID_SIZE);
}

void scores_free(struct scores *scores)
{
    free(scores->items);
}

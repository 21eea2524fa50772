/* The reasons of a verdict, as people read them. */
#pragma once

#include "base/json.h"

/* One reason of /health, with its start, evidence and action. `holder` names its device. */
void reason_print(const char *holder, const cJSON *reason);

/* Those of a whole verdict, the faults first, each after an empty line. With `devices`, an array of
 * ids, only the machine's and theirs. Returns how many there were. */
size_t reasons_print(const cJSON *verdict, const cJSON *devices);

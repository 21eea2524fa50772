/* Findings in words and in JSON. The rules leave both to this file. */
#pragma once

#include "base/buffer.h"
#include "health/reason.h"

/* What was seen, in one line. */
void describe_finding(struct buffer *text, const struct finding *finding);

/* The finding's evidence, under the names in its reason's row. */
cJSON *describe_evidence(const struct finding *finding);

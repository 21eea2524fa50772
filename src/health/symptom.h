/* What readings say about a card's speed. `lows` and `highs` are the extremes of a span of time,
 * or both the one reading of a moment. */
#pragma once

#include "model/finding.h"
#include "model/reading.h"

/* Whether the readings could show throttling at all. */
bool symptom_shows_throttling(const struct reading *highs);

/* CAUSE_NONE if there is no throttling, or only the ordinary power cap. */
enum cause_kind symptom_throttling(const struct reading *highs);

/* What held a clock down, or a low clock with no such cause; else CAUSE_NONE. */
struct cause symptom_clocks(const struct reading *lows, const struct reading *highs);

/* A PCIe link below its greatest width or speed; else CAUSE_NONE. */
struct cause symptom_link(const struct reading *highs);

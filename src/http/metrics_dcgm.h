/* The readings of NVIDIA cards under dcgm-exporter's names and labels. For src/http alone. */
#pragma once

#include "http/prometheus.h"
#include "model/card.h"

void metrics_add_dcgm(struct exposition *out, const struct card *cards);

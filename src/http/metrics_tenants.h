/* The series that say who uses each card. For src/http alone. */
#pragma once

#include "http/prometheus.h"
#include "model/card.h"

void metrics_add_tenants(struct exposition *out, const struct card *cards);

/* The value of the label `user`. A pod has none, as its uid names nobody on the host. */
const char *metrics_user_label(const struct tenant *tenant);

/* The sensors' part of the /metrics page. */
#pragma once

#include "http/prometheus.h"
#include "service/monitor.h"

void metrics_add_sensors(struct exposition *out, const struct monitor *monitor);

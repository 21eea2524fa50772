/* The routes. Each replies, or waits with exchange_wait(). For src/http alone. */
#pragma once

#include "http/reply.h"

typedef void route_handler(struct exchange *exchange);

/* routes_state.c */
route_handler get_platforms, get_platform, get_devices, get_device, get_workloads, get_metrics,
    get_healthz;

/* routes_jobs.c */
route_handler post_bench, post_check, get_job, delete_job;

/* routes_history.c */
route_handler get_jobs, get_results, get_events;

/* routes_health.c */
route_handler get_health, post_health, delete_health, get_baselines, delete_baselines;

/* routes_sensors.c */
route_handler get_sensors, post_pause;

/* routes_readings.c */
route_handler get_sensor_history;

/* routes_report.c */
route_handler get_report;

/* routes_commands.c */
route_handler get_owner, get_inventory;

/* routes_usage.c */
route_handler get_usage;

/* routes_files.c */
route_handler get_index, get_asset, get_openapi;

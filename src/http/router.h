/* Finds a request's route, and lets it through if it may. For src/http alone. */
#pragma once

#include "http/exchange.h"

/* Replies, or sets exchange->wait_ms. */
void router_handle(struct exchange *exchange);

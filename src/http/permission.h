/* Holds a request to the rules in access.h. For src/http alone. */
#pragma once

#include "http/exchange.h"

/* If the sender may not do it, this replies with the refusal. For an operator's action it fills in
 * the name of exchange->actor. */
bool permission_check(struct exchange *exchange, enum privilege privilege);

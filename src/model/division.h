/* Dividing a card among its tenants. */
#pragma once

#include "model/card_report.h"

/* The report's tenancies so far are those that are allotted. This adds those of its processes, and
 * works out each one's utilisation and its share of the card's energy. */
void division_apply(struct card_report *report);

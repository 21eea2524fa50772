/* Which sensor sources a machine needs, by what sysfs shows. Nothing here reaches a driver. */
#pragma once

#include "model/card.h"

/* A bit for each source_id that the machine has cards of. */
unsigned source_detect(const char *sysfs_root);

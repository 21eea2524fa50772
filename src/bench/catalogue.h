/* Every workload and suite. A workload's entry is the start of its struct workload. */
#pragma once

#include "model/workload.h"

extern catalogue_entry catalogue[];

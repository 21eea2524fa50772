/* How much of the host's memory a benchmark may take. */
#pragma once

#include <stdint.h>

/* Three quarters of what is available, under the machine's limit and those of our control groups.
 */
uint64_t host_memory_spare_bytes(void);

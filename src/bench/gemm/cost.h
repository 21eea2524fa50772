/* About how long a GPU takes over a product with a given tiling. */
#pragma once

#include "bench/gemm/tiling.h"

/* It leaves out what every tiling costs alike, so it is good only for comparing them. */
double cost_in_cycles(const struct product *product, const struct tiling *tiling,
                      unsigned compute_units);

/* The command line. */
#pragma once

#include "model/workload.h"

/* Returns the process's exit status. */
int cli_main(int argc, char **argv, catalogue_entry *catalogue);

#!/bin/sh
# Builds wrong_value.c with the harness, and runs it: wrong_value.sh TRIALS SEED [PART PARTS].
# Set OCL_ICD_VENDORS to leave only the driver that is wanted.
set -eu
cd "$(dirname "$0")/../.."
objects=$(find src/base src/model src/ocl src/bench -name '*.c' | sed 's|\(.*\)c$|build/\1o|')
make all build/tests/long/wrong_value.o
# shellcheck disable=SC2086 # a list of files
cc -pthread -Wl,--wrap=stage_enqueue -o build/wrong-value build/tests/long/wrong_value.o $objects \
    -lOpenCL -lcjson -lm
exec build/wrong-value "$@"

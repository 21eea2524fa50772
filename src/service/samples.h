/* The cards' readings on their way to the store. */
#pragma once

#include "health/inputs.h"
#include "store/store.h"

/* Gives the batch those that no batch has had yet, oldest first. */
void samples_collect(const struct subjects *subjects, struct batch *batch);

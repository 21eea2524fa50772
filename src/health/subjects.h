/* The physical devices that are here, their listings, and the known cards that are missed. */
#pragma once

#include "health/inputs.h"

/* Forgets the devices, which are about to be freed. */
void subjects_clear(struct subjects *subjects);

/* Each gives NULL if there is none. */
struct subject *subjects_find(const struct health_inputs *inputs, const struct device *device);
struct subject *subjects_find_holder(const struct subjects *subjects, const char *holder);

/* The PCI address of its card, or "". */
const char *subjects_slot_address(const struct subject *subject);

/* What a second listing adds to its card's id; "" for any other. */
const char *subjects_listing_name(const struct device *device);

/* A key for what belongs to this listing and partition of its card. */
void subjects_key_in_view(const char *name, const struct device *device, char key[RECORD_KEY_SIZE]);

/* The listing that a record with such a key belongs to; NULL if OpenCL no longer has it. */
const struct device *subjects_find_listing(const struct health_inputs *inputs,
                                           const struct record *record);

/* Whether two GPUs are of one model. */
bool subjects_are_alike(const struct subject *a, const struct subject *b);

/* Judges the known cards that no driver and no sensor shows any more. */
void subjects_judge_absent(const struct health_inputs *inputs);

/* Whether a known card is still expected, though it is not here. */
bool subjects_is_missed(const struct health_inputs *inputs, const struct record *card);

bool subjects_is_passed_through(const struct health_inputs *inputs, const struct known_card *known);

/* Whether a known card is out of the machine, though a sensor source may still report its loss. */
bool subjects_has_left(const struct health_inputs *inputs, const char *holder);

/* Whether that card has also been taken as removed on purpose. */
bool subjects_is_given_up(const struct health_inputs *inputs, const struct subject *subject);

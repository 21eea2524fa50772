/* What an operator can say about a verdict. */
#pragma once

#include "health/subjects.h"

struct dismissal {
    const char *device_id; /* NULL for every device and the machine; "" for the machine alone */
    bool accept_link;      /* its links are meant to be as they are, and no other reason ends */
    struct actor actor;
};

/* Ends what is held against devices that have been seen to, and takes a card that has left as
 * removed on purpose. Returns how many reasons ended. */
size_t corrections_dismiss(const struct health_inputs *inputs, const struct dismissal *dismissal);

/* Holds a device's card, or with "" the machine, as faulty, for the reason in the actor's note.
 * False if no such card is known. */
bool corrections_mark(const struct health_inputs *inputs, const char *device_id,
                      const struct actor *actor);

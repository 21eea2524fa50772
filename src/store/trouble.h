/* What can be wrong with a history file. */
#pragma once

#include "base/error.h"

enum trouble_kind {
    TROUBLE_NONE,
    TROUBLE_UNWRITABLE,
    TROUBLE_DAMAGED,
    TROUBLE_TOO_NEW,
};

/* A zeroed struct is no trouble. */
struct trouble {
    enum trouble_kind kind;
    char message[MESSAGE_SIZE];
};

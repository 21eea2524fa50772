/* The busy guard: whether somebody else is computing on a card. */
#pragma once

#include "model/reading.h"

/* What a card's source knows of the processes on it. An unknown count is NaN. */
struct card_users {
    double computing; /* one that also draws does not count */
    double drawing;
    double allotted;         /* the pods that the kubelet has given it, or a part of it, to */
    double listed_bytes;     /* the memory of those processes */
    bool system_owns_memory; /* the card is a NUMA node, so the kernel keeps its own pages there */
};

/* What a fresh look at a card showed. An unknown number is NaN. */
struct use_signs {
    bool asleep;
    double computing;      /* listed processes that compute; one that also draws does not count */
    double allotted;       /* the pods that have been given the card or a part of it */
    double unlisted_bytes; /* memory in use that no listed process accounts for */
    double used_bytes;
    double shared_bytes; /* the host's memory that is in use through the card */
    double total_bytes;
    double free_bytes;
    double utilization;
    bool maybe_desktop; /* a display or drawing process is there, or nothing can tell */
    bool in_mig_mode;
    size_t mig_count; /* the MIG devices that can be seen */
};

enum card_use {
    CARD_USE_IDLE,
    CARD_USE_UNKNOWN, /* there is no evidence */
    CARD_USE_BUSY,
};

/* `users` is NULL if nothing is known of them. */
struct use_signs use_signs_read(const struct reading *reading, const struct card_users *users,
                                bool asleep);

/* For a card on which no process of ours is alive. Unless it is idle, the error says why not. */
enum card_use guard_judge(const struct use_signs *signs, struct error *why);

/* For a card on which our idle engine is alive: whether all that is seen is that engine. */
bool guard_sees_only_engine(const struct use_signs *signs);

/* What the monitor and a sampler process say to each other. An encoder returns a message to be
 * sent. A decoder takes any message of its type, since a sampler is not trusted. */
#pragma once

#include "model/card.h"

/* From the monitor. */
enum sampler_order {
    SAMPLER_START, /* first, and once */
    SAMPLER_LOOK,  /* one fresh look at a card */
    SAMPLER_WATCH, /* starts or stops a card's quick readings */
    SAMPLER_GUARD, /* starts or stops counting the processes that compute on a card */
    SAMPLER_ORDER_COUNT,
};
extern const char *const sampler_order_names[];

/* From a sampler. */
enum sampler_reply {
    SAMPLER_CARD,       /* in each round, and for a fresh look */
    SAMPLER_CONDITIONS, /* the quick readings of a watched card */
    SAMPLER_COMPUTING,  /* the count for a guarded card */
    SAMPLER_XID,
    SAMPLER_ROUND,  /* after each pass over all cards */
    SAMPLER_FAILED, /* the source cannot be used, and the sampler exits */
    SAMPLER_REPLY_COUNT,
};
extern const char *const sampler_reply_names[];

/* Its text is borrowed; once decoded, from the message. */
struct sampler_options {
    enum source_id source;
    int64_t interval_ms;
    const char *sysfs_root;
    const char *proc_root;
    const char *pod_logs_root; /* "" for none, as for the next two */
    const char *kubelet_checkpoint;
    const char *hpc_job_dir;
    bool processes; /* report each process, and not only how many there are */
    bool log;       /* log the calls that a card does not support */
};

/* Any order but the first. */
struct card_order {
    char key[ID_SIZE];
    uint64_t look; /* the number of a fresh look */
    bool on;       /* for watching and guarding; for a fresh look, whether it is thorough */
};

struct computing_count {
    char key[ID_SIZE];
    double count; /* with the pods that the card is allotted to; NaN if it is unknown */
};

struct xid_notice {
    char key[ID_SIZE];
    unsigned code;
};

struct round_summary {
    double duration_s;
    unsigned unopened_count;           /* cards that are counted, but fail to open */
    unsigned refused_count;            /* those that we have no permission to open */
    char trouble[MESSAGE_SIZE];        /* what is wrong and is no known card's; or "" */
    char tenant_trouble[MESSAGE_SIZE]; /* why pods or jobs cannot be told; or "" */
};

cJSON *protocol_encode_start(const struct sampler_options *options);
/* False if it is no such message, or names no source. */
bool protocol_decode_start(const cJSON *message, struct sampler_options *options);

cJSON *protocol_encode_order(enum sampler_order type, const struct card_order *order);
struct card_order protocol_decode_order(const cJSON *message);

/* The caller frees a decoded report. Conditions are a report with only its key and its reading. */
cJSON *protocol_encode_card(const struct card_report *report);
struct card_report protocol_decode_card(const cJSON *message);
cJSON *protocol_encode_conditions(const struct card_report *report);
struct card_report protocol_decode_conditions(const cJSON *message);

cJSON *protocol_encode_computing(const struct computing_count *computing);
struct computing_count protocol_decode_computing(const cJSON *message);

cJSON *protocol_encode_xid(const struct xid_notice *xid);
struct xid_notice protocol_decode_xid(const cJSON *message);

cJSON *protocol_encode_round(const struct round_summary *summary);
struct round_summary protocol_decode_round(const cJSON *message);

cJSON *protocol_encode_failure(const char *reason);
const char *protocol_decode_failure(const cJSON *message);

/* The values of a workload's parameters, and the one place that validates them. */
#pragma once

#include "model/workload.h"

enum {
    LABEL_TEXT_SIZE = 288
};

struct param_value {
    bool given;    /* by the user or a suite, and so to be used as it is or refused */
    bool known;    /* given, a default, or chosen since */
    double number; /* a choice's position; a shape's product */
    uint64_t shape[SHAPE_RANK];
};

struct params {
    const struct workload_info *workload;
    struct param_value values[MAX_PARAMS]; /* in the order of workload_param() */
};

/* Starts with the defaults. */
void params_init(struct params *params, const struct workload_info *workload);

/* Sets the members of a JSON object (or NULL). A value may also be written as a string. */
bool params_parse(struct params *params, const cJSON *object, struct error *error);

/* Whether the values go together. params_parse() ends with this; params_inherit() does not. */
bool params_validate(const struct params *params, struct error *error);

/* Takes over what was given in `from` under names that this workload has too. */
void params_inherit(struct params *params, const struct params *from);

/* By name. NULL if the workload has no such parameter. */
const struct param_value *params_find(const struct params *params, const char *name);

/* The value of a parameter that the workload has. */
double params_number(const struct params *params, const char *name);
uint64_t params_count(const struct params *params, const char *name);

/* Records a value chosen at run time, unless one is known, and returns the one that holds. */
double params_choose(struct params *params, const char *name, double value);
const uint64_t *params_choose_shape(struct params *params, const char *name, const uint64_t *shape);

/* The value at a position in workload_param(), or null if it is not known. */
cJSON *params_value_to_json(const struct params *params, size_t index);

/* The known values, or only the given ones. */
cJSON *params_to_json(const struct params *params, bool given_only);

/* Only what was given and differs from its default, less the seed. */
cJSON *params_changed_to_json(const struct params *params);

/* The workload's name with those, as in "gemm m=512 precision=fp16". */
void params_label(const struct params *params, char label[LABEL_TEXT_SIZE]);

/* Whether nothing that bears on the figure was changed from its default. */
bool params_are_default(const struct params *params);

/* The inside of struct compute. For src/ocl alone. */
#pragma once

#include "ocl/api.h"
#include "ocl/compute.h"

struct program {
    struct program *next;
    cl_program handle;
    char *key;
};

struct owned {
    struct owned *next;
    cl_kernel kernel;
    cl_mem memory;
    void *host; /* the memory's mapping, or with no memory an allocation */
};

struct compute {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_command_queue side_queue; /* made when it is first needed */
    bool side_queue_used;
    bool has_1_2;
    struct traits traits;
    struct program *programs; /* the latest first */
    struct owned *owned;
    cl_event first_launch; /* since the last wait */
    cl_event last_launch;
    cl_ulong epoch_ns; /* subtracted from timestamps, which a double could not hold */
    enum result_status status;
    char message[MESSAGE_SIZE];
};

/* Records a call's failure, if it is one. Returns compute_ok(). */
bool compute_check(struct compute *compute, const char *call, cl_int code);

/* Hands an object over, to be released by compute_reset(). */
void compute_own(struct compute *compute, struct owned object);

/* From a built program, makes one for sm_90a that is yet to be built. NULL, with a failure. */
cl_program compute_retarget(struct compute *compute, cl_program plain);

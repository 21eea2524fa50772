/* Reads every property of a platform or device. For src/ocl alone. */
#pragma once

#include "model/device.h"
#include "ocl/api.h"

/* The caller frees both texts. */
struct properties query_platform(cl_platform_id platform);
struct properties query_device(cl_device_id device);

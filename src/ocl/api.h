/* The OpenCL headers, and names for the API's error codes. For src/ocl alone. */
#pragma once

/* 3.0 for its constants. Only 1.1 calls are made, since an old driver has no entry for others. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

enum {
    API_ERROR_SIZE = 64,
    API_MAX_PLATFORMS = 16,
    API_MAX_DEVICES = 256,
};

/* Writes and returns text such as "CL_INVALID_VALUE (-30)". */
const char *api_error_text(cl_int code, char out[API_ERROR_SIZE]);

/* These fill an array of API_MAX_... entries, and take finding none for a count of 0. */
cl_int api_list_platforms(cl_platform_id *platforms, cl_uint *count);
cl_int api_list_devices(cl_platform_id platform, cl_device_type type, cl_device_id *devices,
                        cl_uint *count);

/* Every device, with the custom ones that CL_DEVICE_TYPE_ALL leaves out. */
cl_int api_list_every_device(cl_platform_id platform, cl_device_id *devices, cl_uint *count);

/* A device's position in a list, or -1. */
int api_find_device(const cl_device_id *devices, cl_uint count, cl_device_id device);

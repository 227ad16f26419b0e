// An OpenCL driver that is $REAL_DRIVER, but whose devices say that they have no doubles.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void *Finder(const char *);

static cl_icd_dispatch real, changed;

static cl_int device_info(cl_device_id device, cl_device_info what, size_t size, void *value, size_t *needed) {
    const cl_int status = real.clGetDeviceInfo(device, what, size, value, needed);
    char *listed = what == CL_DEVICE_EXTENSIONS && value ? strstr(value, "cl_khr_fp64") : NULL;
    if (listed) *listed = 'x';
    return status;
}

static cl_int devices(cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *found, cl_uint *count) {
    const cl_int status = real.clGetDeviceIDs(platform, type, most, found, count);
    for (cl_uint i = 0; status == CL_SUCCESS && i < most; i++) *(cl_icd_dispatch **)found[i] = &changed;
    return status;
}

static cl_int platforms(cl_uint most, cl_platform_id *found, cl_uint *count) {
    Finder *find = (Finder *)dlsym(dlopen(getenv("REAL_DRIVER"), RTLD_NOW), "clGetExtensionFunctionAddress");
    const cl_int status = ((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(most, found, count);
    if (status != CL_SUCCESS || most == 0 || real.clGetDeviceInfo) return status;
    changed = real = **(cl_icd_dispatch **)found[0];
    changed.clGetDeviceIDs = devices;
    changed.clGetDeviceInfo = device_info;
    *(cl_icd_dispatch **)found[0] = &changed;
    return status;
}

void *clGetExtensionFunctionAddress(const char *name) {
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)platforms : NULL;
}

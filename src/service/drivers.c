#include "service/drivers.h"

#include "base/file.h"
#include "base/mem.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_DRIVERS = 32
};

/* Containers often get the vendor's library mounted in, but no ICD file for it. */
static const struct {
    const char *stem;
    const char *library;
} vendor_libraries[] = {
    {"libnvidia-opencl", "libnvidia-opencl.so.1"},
    {"libamdocl", "libamdocl64.so"},
    {"libamdocl", "/opt/rocm/lib/libamdocl64.so"},
    {"libigdrcl", "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so"},
    {"libigdrcl", "/usr/lib64/intel-opencl/libigdrcl.so"},
    {"libmali", "libmali.so.1"},
};

struct search {
    struct driver *drivers;
    struct problems *problems;
};

static void add(struct search *search, const char *library, const char *label, bool unregistered)
{
    struct driver **link = &search->drivers;
    for (size_t count = 1; *link; link = &(*link)->next)
        if (strcmp((*link)->library, library) == 0 || ++count > MAX_DRIVERS)
            return;
    *link = mem_alloc(sizeof **link);
    **link = (struct driver){mem_strdup(library), mem_strdup(label), .unregistered = unregistered};
}

static void add_icd_file(struct search *search, const char *path)
{
    char text[PATH_MAX];
    bool readable = file_read(NULL, path, text, sizeof text);
    const char *reason = readable ? "it is empty" : strerror(errno);
    char *library = text_trim((char *)text_skip_bom(text));
    library[strcspn(library, "\r\n")] = '\0';
    if (library[0])
        add(search, text_trim(library), path, false);
    else
        problems_add(search->problems, "bad_icd_file",
                     "Reinstall the driver's package, or remove the file.",
                     "%s names no library: %s", path, reason);
}

static void add_directory(struct search *search, const char *directory)
{
    glob_t files = file_list(directory, "*.icd");
    for (size_t i = 0; i < files.gl_pathc; i++)
        add_icd_file(search, files.gl_pathv[i]);
    globfree(&files);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* OCL_ICD_VENDORS as ocl-icd reads it: a directory, an ICD file, or a library. */
static void add_vendors(struct search *search, const char *vendors, const char *directory)
{
    struct stat status;
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/%s", directory, vendors);
    if (stat(vendors, &status) == 0 && S_ISDIR(status.st_mode))
        add_directory(search, vendors);
    else if (text_ends_with(vendors, ".icd"))
        add_icd_file(search, !strchr(vendors, '/') && stat(path, &status) == 0 ? path : vendors);
    else
        add(search, vendors, vendors, false);
}

static void add_unregistered(struct search *search)
{
    for (size_t i = 0; i < COUNT_OF(vendor_libraries); i++) {
        const char *library = vendor_libraries[i].library;
        bool known = false;
        for (const struct driver *driver = search->drivers; driver; driver = driver->next)
            known |= !driver->unregistered && strstr(driver->library, vendor_libraries[i].stem);
        struct stat status;
        if (!known && (library[0] != '/' || stat(library, &status) == 0))
            add(search, library, library, true);
    }
}

struct driver *drivers_find(struct problems *problems)
{
    struct search search = {.problems = problems};
    const char *libraries = variable("OCL_ICD_FILENAMES");
    const char *vendors = variable("OCL_ICD_VENDORS");
    const char *path = variable("OPENCL_VENDOR_PATH");
    const char *directory = path ? path : "/etc/OpenCL/vendors";

    char *list = mem_strdup(libraries ? libraries : "");
    char *rest = NULL;
    for (char *library = strtok_r(list, ":", &rest); library; library = strtok_r(NULL, ":", &rest))
        add(&search, library, library, false);
    free(list);
    if (vendors)
        add_vendors(&search, vendors, directory);
    else
        add_directory(&search, directory);
    if (!libraries && !vendors && !path)
        add_unregistered(&search);
    return search.drivers;
}

static void free_properties(struct properties *properties)
{
    free(properties->values);
    free(properties->errors);
}

static void free_driver(struct driver *driver)
{
    if (driver->probe)
        child_abandon(driver->probe);
    for (struct platform *platform = driver->platforms, *next = NULL; platform; platform = next) {
        next = platform->next;
        free_properties(&platform->properties);
        cJSON_Delete(platform->contexts);
        free(platform);
    }
    for (struct device *device = driver->devices, *next = NULL; device; device = next) {
        next = device->next;
        free_properties(&device->properties);
        free(device);
    }
    problems_clear(&driver->problems);
    free(driver->library);
    free(driver->label);
    free(driver);
}

void drivers_free(struct driver *drivers)
{
    for (struct driver *next = NULL; drivers; drivers = next) {
        next = drivers->next;
        free_driver(drivers);
    }
}

struct child *driver_spawn(struct loop *loop, const char *role, const char *library,
                           const char *cache_dir, const struct child_handlers *handlers,
                           void *context, struct error *error)
{
    static const char *const caches[][2] = {{"POCL_CACHE_DIR", "pocl"},
                                            {"CUDA_CACHE_PATH", "nvidia"},
                                            {"MESA_SHADER_CACHE_DIR", "mesa"}};
    /* ocl-icd loads the library in the first variable. The Khronos loader takes that for a
     * directory, finds nothing there, and loads the one in the second. */
    struct buffer texts[2 + COUNT_OF(caches)] = {0};
    buffer_printf(&texts[0], "OCL_ICD_VENDORS=%s", library);
    buffer_printf(&texts[1], "OCL_ICD_FILENAMES=%s", library);
    size_t count = 2;
    if (cache_dir[0]) /* Mesa makes only the last folder of its path */
        file_make_directory(cache_dir);
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        if (cache_dir[0] && !variable(caches[i][0]))
            buffer_printf(&texts[count++], "%s=%s/%s", caches[i][0], cache_dir, caches[i][1]);
    char *variables[COUNT_OF(texts) + 1] = {0};
    for (size_t i = 0; i < count; i++)
        variables[i] = texts[i].data;
    struct child *child = child_spawn(loop, role, variables, handlers, context, error);
    for (size_t i = 0; i < count; i++)
        buffer_free(&texts[i]);
    return child;
}

/* Plants a defect in the screen on PoCL, or on the fake driver above it. Preloaded, it rewrites the
 * screen's source so that one kind of result is spoiled before it goes into its signature.
 *
 *   DEFECT="KIND UNIT LANE BIT MODE NUMBER [UNITS]", or the path of a file with that text
 *
 * KIND is a row of kernels/screen_table.h, or "none". UNIT is a number or "all". MODE is one of
 * `modes` below. With UNITS, the device has that many units, with the hardware ids 1, 4, 7 and so
 * on, and they take the work-groups in turn; without it, a unit is a work-group.
 *
 * The defect travels as one more argument of the kernels, so all defects share one build. */
#define CL_TARGET_OPENCL_VERSION 120
#include "kernels/screen_table.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum {
    MAX_SOURCES = 8,
    DEFECT_ARG = 10,
};

#define WHOLE(kind, ...) #kind,
#define REAL WHOLE
#define NEAR WHOLE
#define VOTED WHOLE
#define CLEAN WHOLE
#define FAMILY_ROWS(name, rarity, cost) ROWS_##name
static const char *const kinds[] = {FAMILIES(FAMILY_ROWS) "none", NULL};

static const char *const modes[] = {
    "flip",   /* the bit is always inverted */
    "set",    /* it is stuck at 1 */
    "data",   /* it flips for one result value in NUMBER */
    "time",   /* it flips for one result in NUMBER, and for others in the next launch */
    "once",   /* it flips in the NUMBERth launch only */
    "wander", /* it flips in another unit at each launch */
    "slow",   /* nothing is wrong, but the unit takes NUMBER percent of the others' time */
    NULL,
};

/* The members of `d` are those of DEFECT in order, and then the launch's number. */
static const char defect_functions[] =
    "uint defect_unit(uint8 d) { uint g = get_group_id(0); return d.s6 ? g % d.s6 * 3 + 1 : g; }\n"
    "uint defect_mask(uint8 d, uint word, uint turn) {\n"
    "    uint unit = d.s4 == MODE_wander ? d.s7 % (uint)get_num_groups(0) : d.s1;\n"
    "    if ((unit != ~0U && unit != defect_unit(d)) || LOCAL_ID % LANE_COUNT != d.s2) return 0;\n"
    "    uint bit = 1U << d.s3 % 32;\n"
    "    if (d.s4 == MODE_set) return bit & ~word;\n"
    "    if (d.s4 == MODE_data) return random_word(1, word, 0) % d.s5 ? 0 : bit;\n"
    "    if (d.s4 == MODE_time) return random_word(d.s7, turn, LOCAL_ID) % d.s5 ? 0 : bit;\n"
    "    return d.s4 == MODE_slow || (d.s4 == MODE_once && d.s7 != d.s5) ? 0 : bit;\n"
    "}\n"
    "uint spoil_1(uint8 d, uint kind, uint turn, uint x) {\n"
    "    return kind == d.s0 ? x ^ defect_mask(d, x, turn) : x; }\n"
    "uint2 spoil_2(uint8 d, uint kind, uint turn, uint2 x) {\n"
    "    return d.s3 & 32 ? (uint2)(x.x, spoil_1(d, kind, turn, x.y))\n"
    "                     : (uint2)(spoil_1(d, kind, turn, x.x), x.y); }\n"
    "uint4 spoil_4(uint8 d, uint kind, uint turn, uint4 x) {\n"
    "    return d.s3 & 64 ? (uint4)(x.lo, spoil_2(d, kind, turn, x.hi))\n"
    "                     : (uint4)(spoil_2(d, kind, turn, x.lo), x.hi); }\n"
    "uint defect_nanoseconds(uint8 d) {\n"
    "    return !d.s6 ? 0 : 20000 * (d.s4 == MODE_slow && d.s1 == defect_unit(d) ? d.s5 : 100); "
    "}\n";

static const struct {
    const char *old;
    const char *new;
} edits[] = {
    {"JOIN(BITS_, words)(device)",
     "JOIN(spoil_, words)(defect, KIND_##kind, turn, JOIN(BITS_, words)(device))"},
    {"*sums, uint key, uint turn,", "*sums, uint8 defect, uint key, uint turn,"},
    {"&sums, key, turn,", "&sums, defect, key, turn,"},
    {"uint families, uint warp", "uint families, uint warp, uint8 defect"},
    {"start_record(global", "start_record(uint8 defect, global"},
    {"start_record(records", "start_record(defect, records"},
    {"= unit_id();", "= defect.s6 ? defect_unit(defect) : NO_UNIT;"},
    {"unit_nanoseconds() - start_ns", "defect_nanoseconds(defect)"},
};

static cl_uint8 defect;

static void give_up(const char *what, const char *text)
{
    fprintf(stderr, "the defect could not be planted: %s: %s\n", what, text);
    abort();
}

static cl_uint position(const char *const *names, const char *name)
{
    cl_uint at = 0;
    while (names[at] && strcmp(names[at], name) != 0)
        at++;
    if (!names[at])
        give_up("unknown", name);
    return at;
}

static void read_defect(void)
{
    char line[256] = "";
    const char *order = getenv("DEFECT");
    FILE *file = order && order[0] == '/' ? fopen(order, "r") : NULL;
    if (file) {
        order = fgets(line, sizeof line, file);
        fclose(file);
    }
    char kind[64] = "none";
    char unit[16] = "0";
    char mode[16] = "flip";
    defect = (cl_uint8){0};
    // NOLINTNEXTLINE(cert-err34-c)
    if (order && sscanf(order, "%63s %15s %u %u %15s %u %u", kind, unit, &defect.s[2], &defect.s[3],
                        mode, &defect.s[5], &defect.s[6]) < 6)
        give_up("not KIND UNIT LANE BIT MODE NUMBER [UNITS]", order);
    defect.s[0] = position(kinds, kind);
    defect.s[1] = strcmp(unit, "all") == 0 ? ~0U : (cl_uint)strtoul(unit, NULL, 10);
    defect.s[4] = position(modes, mode);
}

/* Frees the text, and returns the new one. */
static char *replace_all(char *text, const char *old, const char *new)
{
    char *edited = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&edited, &size);
    const char *rest = text;
    if (!strstr(text, old))
        give_up("the source lacks", old);
    for (const char *at = strstr(rest, old); at; at = strstr(rest, old)) {
        fprintf(out, "%.*s%s", (int)(at - rest), rest, new);
        rest = at + strlen(old);
    }
    fputs(rest, out);
    fclose(out);
    free(text);
    return edited;
}

static char *spoil(const char *source)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (unsigned i = 0; kinds[i]; i++)
        fprintf(out, "#define KIND_%s %u\n", kinds[i], i);
    for (unsigned i = 0; modes[i]; i++)
        fprintf(out, "#define MODE_%s %u\n", modes[i], i);
    fprintf(out, "%s%s", defect_functions, source);
    fclose(out);
    for (size_t i = 0; i < sizeof edits / sizeof edits[0]; i++)
        text = replace_all(text, edits[i].old, edits[i].new);
    return text;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
                                     const size_t *lengths, cl_int *code)
{
    if (lengths || count > MAX_SOURCES || !strstr(sources[count - 1], "KERNEL screen_arithmetic"))
        return NEXT(clCreateProgramWithSource)(context, count, sources, lengths, code);
    const char *spoiled[MAX_SOURCES];
    memcpy(spoiled, sources, count * sizeof *sources);
    char *text = spoil(sources[count - 1]);
    spoiled[count - 1] = text;
    cl_program program = NEXT(clCreateProgramWithSource)(context, count, spoiled, NULL, code);
    free(text);
    return program;
}

/* Each run makes its kernels anew, so each run reads the defect anew. */
cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    if (strcmp(name, "screen_arithmetic") == 0)
        read_defect();
    return NEXT(clCreateKernel)(program, name, code);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint waits, const cl_event *wait_list, cl_event *event)
{
    char name[64] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (strncmp(name, "screen_", strlen("screen_")) == 0 && strcmp(name, "screen_fill") != 0) {
        defect.s[7]++;
        clSetKernelArg(kernel, DEFECT_ARG, sizeof defect, &defect);
    }
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits,
                                        wait_list, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

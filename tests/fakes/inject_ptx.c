/* Plants a defect in one lane of one compute unit of a real NVIDIA card. Preloaded into any OpenCL
 * program, it rewrites the PTX of all that the program builds.
 *
 *   DEFECT="PATTERN UNIT LANE BIT MODE ONE_IN"
 *
 * PATTERN is a regular expression for "kernel:opcode". BIT counts through all of the instruction's
 * results, and wraps. MODE is flip, set or clear for a bit that is always so; data or time for one
 * that flips for one in ONE_IN result values or clock cycles; or slow, for a pause of ONE_IN ns.
 * DEFECT_LOG names a file that gets the count of places in each program. DEFECT_BUILD_ONLY names a
 * kernel: the process ends once that is built, which fills the driver's cache for a later run.
 *
 * It spoils only data. A wrong address or loop count would fault or hang the card, so it leaves
 * alone every instruction whose result can reach one. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <regex.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum {
    MAX_PROGRAMS = 1024,
    MAX_NAMES = 320,
};

struct defect {
    regex_t pattern;
    unsigned unit;
    unsigned lane;
    unsigned bit;
    char mode[8];
    double one_in;
};

/* A piece of a function's text, up to a semicolon. */
struct statement {
    const char *text;
    size_t length;
    char opcode[96];
    char **names; /* the registers that it writes, then those that it reads */
    size_t written;
    size_t count;
};

static struct {
    cl_program plain;
    cl_program spoiled;
} programs[MAX_PROGRAMS];
static size_t program_count;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *skip_to_opcode(const char *at, const char *end, const char **guard)
{
    while (at < end) {
        size_t word = strcspn(at, " \t\n;");
        if (starts_with(at, "//"))
            at += strcspn(at, "\n");
        else if (strchr(" \t\n{}", *at))
            at++;
        else if (*at == '@')
            *guard = at + 1 + (at[1] == '!'), at += word;
        else if (word && at[word - 1] == ':')
            at += word;
        else
            break;
    }
    return at;
}

/* Reads a statement, and adds to `control` what it uses as an address or a condition. */
static void parse(struct statement *statement, void **control)
{
    const char *end = statement->text + statement->length;
    const char *guard = NULL;
    const char *at = skip_to_opcode(statement->text, end, &guard);
    statement->names = calloc(MAX_NAMES, sizeof *statement->names);
    if (at >= end || sscanf(at, "%95[^ \t\n;]", statement->opcode) != 1 || *at == '.')
        return;
    if (guard)
        tsearch(strndup(guard, strcspn(guard, " \t")), control, compare_names);
    const char *opcode = statement->opcode;
    bool all_control = starts_with(opcode, "st.param") || starts_with(opcode, "bar") ||
                       starts_with(opcode, "cp.") || starts_with(opcode, "mbarrier") ||
                       starts_with(opcode, "tensormap") || starts_with(opcode, "brx");
    bool in_address = false;
    bool in_braces = false;
    bool in_results = true;
    for (at += strlen(opcode); at < end && statement->count < MAX_NAMES;) {
        size_t length = strspn(at, "%_abcdefghijklmnopqrstuvwxyz0123456789");
        in_address = *at == '[' || (in_address && *at != ']');
        in_braces = *at == '{' || (in_braces && *at != '}');
        in_results &= !in_address && (in_braces || *at != ',');
        if (length && (*at < '0' || *at > '9')) {
            char *name = strndup(at, length);
            statement->names[statement->count++] = name;
            statement->written += in_results;
            /* What wgmma has outside braces describes where its operands lie. */
            if (in_address || all_control || (starts_with(opcode, "wgmma") && !in_braces))
                tsearch(strdup(name), control, compare_names);
        }
        at += length ? length : 1;
    }
}

static bool writes_control(const struct statement *statement, void *const *control)
{
    for (size_t i = 0; i < statement->written; i++)
        if (tfind(statement->names[i], control, compare_names))
            return true;
    return false;
}

/* Whatever goes into an address or a condition is one too. */
static void spread_control(const struct statement *statements, size_t count, void **control)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = count; i-- > 0;) {
            const struct statement *statement = &statements[i];
            if (!writes_control(statement, control))
                continue;
            for (size_t j = 0; j < statement->count; j++) {
                if (!tfind(statement->names[j], control, compare_names)) {
                    tsearch(strdup(statement->names[j]), control, compare_names);
                    grown = true;
                }
            }
        }
    }
}

/* By the compiler's names for registers: 1 for a predicate. */
static unsigned register_bits(const char *name)
{
    if (name[1] == 'p')
        return 1;
    return name[2] == 'd' ? 64 : name[2] == 's' ? 16 : 32;
}

static void write_defect(FILE *out, const struct statement *statement, const struct defect *defect)
{
    unsigned bits = register_bits(statement->names[0]);
    const char *target = statement->names[defect->bit / bits % statement->written];
    unsigned long long mask = 1ULL << defect->bit % bits;
    bool by_value = strcmp(defect->mode, "data") == 0 && bits > 1;
    /* The results of wgmma are there only once it has been waited for. */
    if (starts_with(statement->opcode, "wgmma"))
        fputs("\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;", out);
    fputs("\n{ .reg .pred now; .reg .b32 draw, high; mov.pred now, %defective; ", out);
    if (by_value && bits == 64)
        fprintf(out, "mov.b64 {draw, high}, %s; xor.b32 draw, draw, high; ", target);
    else if (by_value)
        fprintf(out, "%s draw, %s; ", bits == 16 ? "cvt.u32.u16" : "mov.b32", target);
    else
        fputs("mov.u32 draw, %clock; ", out);
    if (strcmp(defect->mode, "data") == 0 || strcmp(defect->mode, "time") == 0)
        fprintf(out,
                "mad.lo.u32 draw, draw, 0x2c9277b5, 0x5f356495; "
                "setp.lt.and.u32 now, draw, %.0f, now; ",
                0x1p32 / defect->one_in);
    if (strcmp(defect->mode, "slow") == 0)
        fprintf(out, "@now nanosleep.u32 %.0f; }", defect->one_in);
    else if (bits == 1)
        fprintf(out, "@now not.pred %s, %s; }", target, target);
    else if (strcmp(defect->mode, "clear") == 0)
        fprintf(out, "@now and.b%u %s, %s, %llu; }", bits, target, target,
                ~mask << (64 - bits) >> (64 - bits));
    else
        fprintf(out, "@now %s.b%u %s, %s, %llu; }", strcmp(defect->mode, "set") ? "xor" : "or",
                bits, target, target, mask);
}

/* A comment may have a semicolon too. */
static size_t statement_length(const char *text, const char *end)
{
    const char *at = text;
    while (at < end && *at != ';')
        at += starts_with(at, "//") ? strcspn(at, "\n") : 1;
    return (size_t)(at < end ? at + 1 - text : end - text);
}

/* Writes a kernel's body with the defect, and returns in how many places that is. */
static unsigned spoil_body(FILE *out, const char *kernel, const char *body, const char *end,
                           const struct defect *defect)
{
    struct statement *statements = NULL;
    size_t count = 0;
    void *control = NULL;
    for (const char *at = body; at < end; at += statements[count++].length) {
        struct statement *more = reallocarray(statements, count + 1, sizeof *statements);
        if (!more)
            abort();
        statements = more;
        statements[count] = (struct statement){.text = at, .length = statement_length(at, end)};
        parse(&statements[count], &control);
    }
    spread_control(statements, count, &control);
    fprintf(out,
            ".reg .pred %%defective; { .reg .b32 id; mov.u32 id, %%smid; "
            "setp.eq.u32 %%defective, id, %u; mov.u32 id, %%laneid; "
            "setp.eq.and.u32 %%defective, id, %u, %%defective; }\n",
            defect->unit, defect->lane);
    unsigned places = 0;
    for (struct statement *statement = statements; statement < statements + count; statement++) {
        char name[256];
        snprintf(name, sizeof name, "%s:%s", kernel, statement->opcode);
        fwrite(statement->text, 1, statement->length, out);
        if (statement->written && statement->names[0][0] == '%' &&
            !writes_control(statement, &control) && !regexec(&defect->pattern, name, 0, NULL, 0)) {
            write_defect(out, statement, defect);
            places++;
        }
        for (size_t i = 0; i < statement->count; i++)
            free(statement->names[i]);
        free(statement->names);
    }
    free(statements);
    tdestroy(control, free);
    return places;
}

/* The caller frees the text. */
char *inject_into_ptx(const char *ptx, const char *order, unsigned *places)
{
    struct defect defect;
    char pattern[256];
    // NOLINTNEXTLINE(cert-err34-c)
    if (sscanf(order, "%255s %u %u %u %7s %lf", pattern, &defect.unit, &defect.lane, &defect.bit,
               defect.mode, &defect.one_in) != 6 ||
        regcomp(&defect.pattern, pattern, REG_EXTENDED | REG_NOSUB)) {
        fprintf(stderr, "DEFECT must be \"PATTERN UNIT LANE BIT MODE ONE_IN\"\n");
        abort();
    }
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    for (const char *entry = strstr(ptx, ".entry "); entry; entry = strstr(ptx, ".entry ")) {
        char kernel[128] = "";
        sscanf(entry, ".entry %127[^( \n]", kernel);
        const char *body = strstr(entry, "\n{\n") + 3;
        const char *end = strstr(body, "\n\n}\n");
        fwrite(ptx, 1, (size_t)(body - ptx), out);
        *places += spoil_body(out, kernel, body, end, &defect);
        ptx = end;
    }
    fputs(ptx, out);
    fclose(out);
    regfree(&defect.pattern);
    return text;
}

static void build_spoiled(cl_program program, const char *text, unsigned places)
{
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_int code = CL_SUCCESS;
    size_t size = strlen(text) + 1;
    clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), &device, NULL);
    cl_program spoiled = clCreateProgramWithBinary(context, 1, &device, &size,
                                                   (const unsigned char **)&text, NULL, &code);
    if (code || NEXT(clBuildProgram)(spoiled, 1, &device, "", NULL, NULL) ||
        program_count == MAX_PROGRAMS) {
        char log[2048] = "";
        clGetProgramBuildInfo(spoiled, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fprintf(stderr, "the defect could not be planted: %s\n", log);
        abort();
    }
    clRetainProgram(program); /* or a later program could get its address */
    programs[program_count].plain = program;
    programs[program_count++].spoiled = spoiled;
    const char *log_path = getenv("DEFECT_LOG");
    FILE *log = log_path ? fopen(log_path, "a") : NULL;
    if (log) {
        fprintf(log, "%u\n", places);
        fclose(log);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    cl_int code = NEXT(clBuildProgram)(program, count, devices, options, notify, data);
    const char *order = getenv("DEFECT");
    size_t size = 0;
    if (code || !order ||
        clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL))
        return code;
    char *binaries[] = {calloc(size + 1, 1)};
    clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL);
    /* A program that hides instructions in comments is built again with them, and spoiled then. */
    if (strstr(binaries[0], "\n.target sm_") && !strstr(binaries[0], "//sm_90a ")) {
        unsigned places = 0;
        char *text = inject_into_ptx(binaries[0], order, &places);
        if (places)
            build_spoiled(program, text, places);
        const char *last_kernel = getenv("DEFECT_BUILD_ONLY");
        if (last_kernel && strstr(text, last_kernel))
            _exit(0);
        free(text);
    }
    free(binaries[0]);
    return code;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    for (size_t i = 0; i < program_count; i++)
        if (programs[i].plain == program)
            return NEXT(clCreateKernel)(programs[i].spoiled, name, code);
    return NEXT(clCreateKernel)(program, name, code);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

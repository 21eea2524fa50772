/* One binary, several roles. The server spawns the hidden ones (base/child.h). */
#include "app/cli.h"
#include "base/mem.h"
#include "base/parent.h"
#include "base/text.h"
#include "bench/catalogue.h"
#include "engine/engine.h"
#include "ocl/probe.h"
#include "sensors/sampler.h"
#include "service/courier.h"

#include <string.h>

/* A probe has its driver started, which takes a quarter of a second on an H100. So it may go on as
 * an engine (service/probes.h). */
static void probe_main(void)
{
    probe_report();
    engine_main();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } roles[] = {{"probe", probe_main}, {"engine", engine_main}, {"sampler", sampler_main}};
    mem_init();
    text_init();
    for (size_t i = 0; argc == 2 && i < COUNT_OF(roles); i++)
        if (strcmp(argv[1], roles[i].name) == 0 && parent_attach(roles[i].name))
            roles[i].run();
    if (argc == 4 && strcmp(argv[1], "courier") == 0)
        return courier_main(argv[2], argv[3]);
    return cli_main(argc, argv, catalogue);
}

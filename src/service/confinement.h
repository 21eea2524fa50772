/* Whether this process is kept from some of the machine's GPUs: by a mask in its environment, a
 * device cgroup, or a container. No card is opened to find out. */
#pragma once

/* Text that is the same for two processes with the same view, and "" for one that sees every card.
 * The caller frees it. */
char *confinement_describe(const char *sysfs_root);

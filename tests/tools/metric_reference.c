/* Prints the sensor table of docs/metrics.md from the metric table; `make docs` puts it in place.
 */
#include "model/metric.h"

#include <stdio.h>

int main(void)
{
    static const char *const origins[] = {"NVIDIA", "AMD", "Intel", "Mali"};
    puts("| Name | Label | From | Meaning | dcgm-exporter's name |\n|---|---|---|---|---|");
    for (const struct metric_info *info = metric_table; info < metric_table + METRIC_COUNT;
         info++) {
        printf("| `%s` | %s |", info->name, info->label ? info->label : "");
        const char *separator = " ";
        for (unsigned i = 0; i < 4; i++) {
            if (info->origins >> i & 1) {
                printf("%s%s", separator, origins[i]);
                separator = ", ";
            }
        }
        printf(" | %s |", info->help);
        for (const struct dcgm_alias *alias = info->dcgm; alias && alias->name; alias++) {
            printf("%s`%s`", alias == info->dcgm ? " " : ", ", alias->name);
            if (alias->label)
                printf(" (%s)", alias->label);
        }
        puts(" |");
    }
    return 0;
}

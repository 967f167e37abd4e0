/* Each task joins one group, and reports that group's size once all have come. */
#include <pvm3.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int hosts, kinds, task = pvm_joingroup("all");
    struct pvmhostinfo *host;

    if (task < 0 || pvm_barrier("all", atoi(getenv("JSDL_PROCESSES"))) < 0)
        return 1;
    int size = pvm_gsize("all");
    pvm_config(&hosts, &kinds, &host);
    printf("task %d of %d on %s\n", task, size, host->hi_name);
    pvm_barrier("all", size);
    return pvm_exit();
}

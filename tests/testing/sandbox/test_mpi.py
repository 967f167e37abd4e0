import subprocess

# Open MPI calls this in MPI_Init, before a rank can take messages. Rank 0 lingers there, and listens.
LINGER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int mca_pml_base_bsend_init(int threads)
{
    void (*progress)(void) = dlsym(RTLD_DEFAULT, "opal_progress");
    int (*real)(int) = dlsym(RTLD_NEXT, "mca_pml_base_bsend_init");
    for (int turn = 0; turn < 300 && atoi(getenv("PMIX_RANK")) == 0; turn++) {
        progress();
        usleep(5000);
    }
    puts("lingered");
    return real(threads);
}
"""


def test_no_rank_leaves_mpi_init_before_the_slowest(user, hello):
    library = user.home / "linger.so"
    subprocess.run(["gcc", "-shared", "-fPIC", user.write("linger.c", LINGER), "-o", library], check=True)

    start = ("srun", "--kill-on-bad-exit", "--nodes=2", "--ntasks-per-node=2", "--mpi=pmix")
    output = user.run(*start, "env", f"LD_PRELOAD={library}", hello["openmpi"]).stdout

    assert (output.count("lingered"), output.count(" of 4 on ")) == (4, 4)

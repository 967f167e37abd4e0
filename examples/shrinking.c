/* An MPI program that `jsdl resize` can shrink. It takes steps until the file "stop" appears.
 *
 *     mpicc shrinking.c -o shrinking
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int processes_allowed(int now)
{
    char line[128];
    FILE *file = fopen(getenv("JSDL_SIZE_FILE"), "r");

    while (file && fgets(line, sizeof line, file))
        sscanf(line, "processes=%d", &now);
    if (file)
        fclose(file);
    return now;
}

/* Open MPI 5 aborts the job if a rank goes without it. MPICH's would wait for ever for the other ranks. */
static void finalize_after_a_shrink(void)
{
#ifndef MPICH_VERSION
    MPI_Finalize();
#endif
}

int main(int argc, char **argv)
{
    const int one = 1;
    int rank, ranks, counted, reported = 0;
    MPI_Comm team = MPI_COMM_WORLD;

    /* Or Open MPI would keep a rank that leaves in MPI_Finalize, until all the others come there. */
    setenv("OMPI_MCA_async_mpi_finalize", "1", 1);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(team, &rank);
    MPI_Comm_size(team, &ranks);

    for (;; usleep(200000)) {
        /* One rank reads for all, so that they change size at the same step. */
        struct { int ranks, stop; } next = {ranks, 0};
        if (rank == 0) {
            next.ranks = processes_allowed(ranks);
            next.stop = access("stop", F_OK) == 0;
        }
        MPI_Bcast(&next, 2, MPI_INT, 0, team);
        if (next.stop)
            break;
        if (next.ranks < ranks) {
            ranks = next.ranks;
            /* Here the ranks that leave would hand over their data. */
            MPI_Comm_split(team, rank < ranks, rank, &team);
            if (rank >= ranks) {
                finalize_after_a_shrink();
                printf("rank %d has left\n", rank);
                return 0;
            }
        }

        MPI_Allreduce(&one, &counted, 1, MPI_INT, MPI_SUM, team);
        if (rank == 0 && counted != reported) {
            printf("%d ranks at work\n", reported = counted);
            fflush(stdout);
        }
    }

    MPI_Barrier(team);
    if (team == MPI_COMM_WORLD)
        MPI_Finalize();
    else
        finalize_after_a_shrink();
    return 0;
}

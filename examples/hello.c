/* Each rank reports the MPI world and the OpenMP team that it really has.
 *
 *     mpicc -fopenmp hello.c -o hello
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int provided, rank, ranks, threads = 0;
    const int one = 1;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    /* Counting, rather than asking, proves that the ranks reach each other and that the threads run. */
    MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#pragma omp parallel reduction(+ : threads)
    threads += 1;

    /* Several Slurm nodes may share one host. */
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *node = getenv("SLURMD_NODENAME");

    printf("rank %d of %d on %s with %d threads\n", rank, ranks, node ? node : host, threads);
    MPI_Finalize();
    return 0;
}

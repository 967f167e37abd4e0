/* Throws darts at a square on every rank, and prints how many hit the quarter circle and how many were thrown.
 *
 *     mpicc pi.c -o pi && mpiexec -n 2 ./pi SEED
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { DARTS = 100000 };

int main(int argc, char **argv)
{
    int rank, ranks, hits = 0, all_hits;
    const int seed = argc == 2 ? atoi(argv[1]) : 0;

    if (seed < 1) {
        fputs("pi: give a seed of 1 or more\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    srand48((long)seed * ranks + rank);
    for (int dart = 0; dart < DARTS; dart++) {
        const double x = drand48(), y = drand48();
        hits += x * x + y * y < 1;
    }
    MPI_Reduce(&hits, &all_hits, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d %d\n", all_hits, ranks * DARTS);
    MPI_Finalize();
    return 0;
}

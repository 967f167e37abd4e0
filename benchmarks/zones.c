/* A multi-zone stencil: each rank smooths a grid of its own with an OpenMP team, and the ranks meet after
 * every sweep. Rank 0 prints the seconds taken, the largest team that any rank had, and a checksum.
 */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 512 };
static double grids[2][SIDE][SIDE];

int main(int argc, char **argv)
{
    int provided, rank, team = 0, sweeps = atoi(argv[1]);
    double sum = 0;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int column = 0; column < SIDE; column++)
        grids[0][0][column] = grids[1][0][column] = 1 + rank;

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int sweep = 0; sweep < sweeps; sweep++) {
        double (*from)[SIDE] = grids[sweep % 2], (*to)[SIDE] = grids[1 - sweep % 2];
        sum = 0;
#pragma omp parallel for reduction(+ : sum) reduction(max : team)
        for (int row = 1; row < SIDE - 1; row++) {
            team = omp_get_num_threads();
            for (int column = 1; column < SIDE - 1; column++) {
                to[row][column] = (from[row - 1][column] + from[row + 1][column] + from[row][column - 1] +
                                   from[row][column + 1]) / 4;
                sum += to[row][column];
            }
        }
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    double seconds = MPI_Wtime() - start;

    MPI_Allreduce(MPI_IN_PLACE, &team, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%f %d %.6g\n", seconds, team, sum);
    MPI_Finalize();
    return 0;
}

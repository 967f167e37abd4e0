/* Counts the threads of two nested levels. With one level, each inner team is its own first thread. */
#include <stdio.h>

int main(void)
{
    int teams = 0, threads = 0;
#pragma omp parallel reduction(+ : teams, threads)
    {
        teams += 1;
#pragma omp parallel reduction(+ : threads)
        threads += 1;
    }
    printf("%d teams, %d threads\n", teams, threads);
    return 0;
}

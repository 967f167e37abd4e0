/* Counts the threads of a team, and of all the teams nested in it. */
#include <omp.h>
#include <stdio.h>

int main(void)
{
    int outer = 0, inner = 0;
#pragma omp parallel reduction(+ : outer, inner)
    {
        outer += 1;
#pragma omp parallel reduction(+ : inner)
        inner += 1;
    }
    printf("ceiling=%d dynamic=%d outer=%d inner=%d\n", omp_get_max_threads(), omp_get_dynamic(), outer, inner);
    return 0;
}

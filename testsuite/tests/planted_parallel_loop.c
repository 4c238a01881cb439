// The body of a parallel loop writes one element too many.
// RUN: --entry start -- -fopenmp
int start(int n) {
    int squares[8] = {0}, sum = 0;
    if (n > 8) return 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += i;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i <= n; i++)
        squares[i] = sum; // FINDING: 152
    return squares[0];
}

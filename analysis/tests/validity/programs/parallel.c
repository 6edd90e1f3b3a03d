// OpenMP's main constructs.
int total(const int *values, int count) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(dynamic)
  for (int index = 0; index < count; index++) sum += values[index];
#pragma omp parallel
  {
#pragma omp task shared(sum)
#pragma omp atomic
    sum++;
#pragma omp critical
    sum *= 2;
  }
#pragma omp simd
  for (int index = 0; index < count; index++) sum ^= values[index];
  return sum;
}

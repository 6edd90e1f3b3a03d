#pragma once
#define EACH(clauses) _Pragma(#clauses) for (int i = 0; i < n; i++)

void racy_total(float *y, int n, float *out) {
  EACH(omp target teams distribute parallel for map(y[:n], out[:1])) out[0] += y[i];
}
void racy_shift(float *y, int n) {
  EACH(omp target teams distribute parallel for map(y[:n + 1])) y[i] = y[i + 1] * 3;
}
void scale(float *y, int n) {
  EACH(omp target teams distribute parallel for map(y[:n])) y[i] *= 3;
}
void scale_in_chunks(float *y, int n) {
  EACH(omp target teams distribute parallel for schedule(static, 4) map(y[:n])) y[i] *= 3;
}
void scale_in_one_team(float *y, int n) {
  EACH(omp target parallel for schedule(static, 1) map(y[:n])) y[i] *= 3;
}
void reduce(float *y, int n, float total) {
  EACH(omp target teams distribute parallel for reduction(+ : total) map(y[:n])) total += y[i];
}
void first_only(float *y, int n, float *out) {
  EACH(omp target teams distribute parallel for map(y[:n], out[:1])) if (i == 0) out[0] = y[i];
}

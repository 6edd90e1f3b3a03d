// Three work-sharing loops: `distribute` twice, and `for`. The two over `j` are plain.
#pragma once

void combined(int n, int *a) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) a[i] += a[i] * j;
}
void teams_only(int n, int *a) {
#pragma omp target teams distribute
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) a[i] += a[i] * j;
}

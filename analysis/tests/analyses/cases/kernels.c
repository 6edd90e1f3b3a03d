// Each kernel's comment gives the true verdicts of its loops, outermost first.

void add(int n, float *restrict a, float *b, float *c) { // independent
  for (int i = 0; i < n; i++) a[i] = b[i] + c[i];
}
void add_overlapping(int n, float *a, float *b, float *c) { // unknown
  for (int i = 0; i < n; i++) a[i] = b[i] + c[i];
}
void scale(unsigned long n, float *a) { // independent
  for (unsigned long i = 0; i < n; i++) a[i] *= 3;
}
void stencil(int n, float *restrict a, float *b) { // independent
  for (int i = 1; i < n - 1; i++) a[i] = b[i - 1] + b[i + 1];
}
void stencil_in_place(int n, float *a) { // dependent
  for (int i = 1; i < n - 1; i++) a[i] = a[i - 1] + a[i + 1];
}
void rows_in_place(int n, int m, float *a) { // dependent independent
  for (int i = 1; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] += a[(i - 1) * m + j];
}
float grid[64][64], next[64][64];
void stencil_2d(void) { // independent independent
  for (int i = 1; i < 63; i++)
    for (int j = 1; j < 63; j++) next[i][j] = grid[i - 1][j] + grid[i][j + 1];
}
void columns_in_place(void) { // independent dependent
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 63; j++) grid[i][j] += grid[i][j + 1];
}
void multiply(int n, float *restrict c, float *a, float *b) { // independent independent reduction
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}
void multiply_by_rows(int n, float c[restrict][n], float a[][n], float b[][n]) { // independent dependent independent
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}
void transpose(int n, int m, float *restrict a, float *b) { // independent independent
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[j * n + i] = b[i * m + j];
}
void transpose_overlapping(int n, float *a, float *b) { // unknown unknown
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[j * n + i] = b[i * n + j];
}
void cube(int n, int m, int l, float *a) { // independent independent independent
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < l; k++) a[(i * m + j) * l + k] *= 3;
}
void rows_of_any_length(int n, int m, int stride, float *a) { // unknown independent
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * stride + j] *= 3;
}
void prefix_sum(int n, int *a) { // dependent
  for (int i = 1; i < n; i++) a[i] += a[i - 1];
}
void running_total(int n, int *restrict a, int *b) { // dependent
  for (int i = 0, total = 0; i < n; i++) a[i] = total += b[i];
}
int total(int n, int *a) { // reduction
  int sum = 0;
  for (int i = 0; i < n; i++)
    if (a[i] & 1) sum += a[i];
  return sum;
}
void histogram(int n, int *restrict count, int *key) { // unknown
  for (int i = 0; i < n; i++) count[key[i]]++;
}
void odd_from_even(int n, float *a) { // independent
  for (int i = 0; i < n; i++) a[2 * i + 1] = a[2 * i];
}
void strided(int n, int stride, float *a) { // independent
  if (stride > 0)
    for (int i = 0; i < n; i++) a[i * stride] *= 3;
}
void strided_perhaps_by_zero(int n, int stride, float *a) { // unknown
  for (int i = 0; i < n; i++) a[i * stride] *= 3;
}
void upper_half(int n, float *a) { // independent
  for (int i = 0; i < n; i++) a[i + n] = a[i] * 3;
}
void shifted(int n, int by, float *a) { // unknown
  for (int i = 0; i < n; i++) a[i + by] = a[i] * 3;
}
void reversed(int n, float *restrict a, float *b) { // independent
  for (int i = 0; i < n; i++) a[n - 1 - i] = b[i];
}
void reversed_in_place(int n, float *a) { // dependent
  for (int i = 0; i < n; i++) a[i] = a[n - 1 - i];
}
void downwards(int n, float *a) { // independent
  for (int i = n - 1; i >= 0; i--) a[i] *= 3;
}
void wrapping_subscript(int n, float *a) { // unknown
  for (int i = 0; i < n; i++) a[(unsigned char)i] *= 3;
}
int search(int n, int *a) { // unknown
  for (int i = 0; i < n; i++)
    if (a[i] == 7) return i;
  return -1;
}
void report(int);
void calls(int n) { // unknown
  for (int i = 0; i < n; i++) report(i);
}
void device(int n, volatile int *a) { // unknown
  for (int i = 0; i < n; i++) a[i] = 0;
}
void swap_ends(int n, float *a) { // independent
  for (int i = 0; i < n / 2; i++) {
    float first = a[i];
    a[i] = a[n - 1 - i], a[n - 1 - i] = first;
  }
}
void past_the_middle(int n, float *a) { // dependent
  for (int i = 0; i < n / 2 + 1; i++) a[i] = a[n - 1 - i];
}
void strided_either_way(int n, int stride, float *a) { // independent
  if (stride != 0)
    for (int i = 0; i < n; i++) a[i * stride] *= 3;
}
void strided_down_or_by_zero(int n, int stride, float *a) { // unknown
  if (stride <= 0)
    for (int i = 0; i < n; i++) a[i * stride] *= 3;
}
void overlapping_words(int n, char *a) { // dependent
  for (int i = 0; i < n; i++) *(int *)(a + 2 * i) = i;
}
void word_from_own_byte(int n, char *a) { // independent
  for (int i = 0; i < n; i++) *(int *)(a + 4 * i) = a[4 * i + 3];
}
int largest(int n, int *a) { // reduction
  int best = 0;
  for (int i = 0; i < n; i++)
    if (a[i] > best) best = a[i];
  return best;
}
unsigned smallest(int n, unsigned *a) { // reduction
  unsigned best = 99;
  for (int i = 0; i < n; i++) best = best < a[i] ? best : a[i];
  return best;
}
int largest_by_other_key(int n, int *a, int *key) { // unknown
  int best = 0;
  for (int i = 0; i < n; i++)
    if (key[i] > best) best = a[i];
  return best;
}
short narrow_total(int n, short *a) { // reduction
  short sum = 0;
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}
int clipped_total(int n, int *a) { // dependent
  int sum = 0;
  for (int i = 0; i < n; i++) sum = (char)sum + a[i];
  return sum;
}
void unsigned_offset(unsigned n, unsigned by, float *a) { // independent
  for (unsigned i = 0; i < n; i++) a[i + by] *= 3;
}
void unsigned_even(unsigned n, float *a) { // unknown
  for (unsigned i = 0; i < n; i++) a[2 * i] *= 3;
}
void one_turn_of_a_ring(int from, float *a) { // independent
  for (int i = 0; i < 256; i++) a[(unsigned char)(from + i)] *= 3;
}
void more_than_a_turn(int from, float *a) { // unknown
  for (int i = 0; i < 257; i++) a[(unsigned char)(from + i)] *= 3;
}
void shifted_by_outer_counter(int n, float *a) { // dependent dependent
  for (int i = 0; i < 9; i++)
    for (int j = 0; j < n; j++) a[j] = a[i + j] * 3;
}
void polygon(int n, float *restrict side, float *x) { // independent
  for (int i = 0, before = n - 1; i < n; before = i++) side[i] = x[i] - x[before];
}
void behind_by_a_load(int n, float *restrict a, float *b) { // dependent
  float before = 0;
  for (int i = 0; i < n; i++) a[i] = b[i] - before, before = a[i];
}
int any_negative(int n, int *a) { // reduction
  int found = 3;
  for (int i = 0; i < n; i++)
    if (a[i] < 0) found = 7;
  return found;
}
int last_negative(int n, int *a) { // reduction
  int at = -1;
  for (int i = 0; i < n; i++)
    if (a[i] < 0) at = i;
  return at;
}
int first_negative(int n, int *a) { // unknown
  int at = -1;
  for (int i = 0; i < n; i++)
    if (at < 0 && a[i] < 0) at = i;
  return at;
}
void between_pointers(float *from, float *to) { // independent
  for (; from != to; from++) *from *= 3;
}
void next_between_pointers(float *from, float *to) { // dependent
  for (; from != to; from++) *from = from[1] * 3;
}

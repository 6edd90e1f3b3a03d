// Three loads on an interpreter. The number of arguments picks one.

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static unsigned cells[4096];

int main(int count, char **arguments) {
  unsigned sum = 1;
  if (count == 1)
    for (unsigned i = 0; i < 3000000; i++) sum = sum * 31 + (i ^ sum >> 3);
  if (count == 2) sum = fibonacci(31);
  if (count == 3)
    for (unsigned i = 0; i < 2000000; i++) sum += cells[i * 7 % 4096] += cells[i % 4096] + i;
  return sum == 0;
}

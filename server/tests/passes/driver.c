// What a generated `main` needs to run a function of programs.c and print all that it does.
int printf(const char *, ...);
int first[64], second[64];

void prepare(unsigned seed) {
  unsigned state = seed * 2654435761u + 1;
  for (int i = 0; i < 128; i++) {
    state = state * 1103515245 + 12345;
    int *word = (i < 64 ? first : second) + i % 64;
    *word = (state >> 16) % 9 - (seed % 4 == 2);
    if (seed % 4 == 3 && i % 64 < 2)
      *word = " +5a-"[(state >> 16) % 5] | " +5a\0"[(state >> 20) % 5] << 8;
  }
}

void show(long result) {
  unsigned sum = 0;
  for (int i = 0; i < 64; i++) sum = (sum * 31 + first[i]) * 31 + second[i];
  printf("%ld %u\n", result, sum);
}

void report(int x) { show(x); }
void overflow(void) { show(-1); }
int visit(int x) { show(x); return x - 3; }
void flush(int x) { show(x); }
void emit(int x) { show(x); }
void done(int *p) { show(*p); }

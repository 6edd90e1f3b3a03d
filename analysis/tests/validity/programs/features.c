// C that leads a compiler to its less common IR. It needs no headers, so that it builds for any target.
typedef __SIZE_TYPE__ size_t;
typedef float lanes __attribute__((vector_size(16)));
struct empty {};
struct bits { unsigned low : 3; int high : 17; };
struct large { long words[12]; };
struct pair { float x, y; char tag; };
union number { int whole; double real; };

int printf(const char *, ...);
void *malloc(size_t);
void consume(void *);
int unprototyped();

static const char *const names[] = {"zero", "one", "two"};
const char *const *second = &names[1];
int weak_counter __attribute__((weak));
static int kept __attribute__((used)) = 3;
_Atomic int shared;

__attribute__((constructor)) static void start(void) { weak_counter = kept; }

int sum(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int total = 0;
  while (count--) total += __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return total;
}

int interpret(const unsigned char *code) {
  static void *const steps[] = {&&add, &&stop};
  int value = 0;
  goto *steps[*code++];
add:
  value++;
  goto *steps[*code++];
stop:
  return value;
}

struct large grow(struct large from, struct empty nothing, struct bits bits) {
  from.words[bits.low] += bits.high;
  return from;
}

struct pair swap(struct pair pair) { return (struct pair){pair.y, pair.x, pair.tag}; }

void stack(int rounds) {
  for (int round = 1; round < rounds; round++) {
    char sized[round];
    consume(sized);
    consume(__builtin_alloca(16));
  }
}

int atomics(int *word) {
  int expected = 0;
  __atomic_compare_exchange_n(word, &expected, 1, 1, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return shared++ + __atomic_exchange_n(word, 2, __ATOMIC_RELAXED);
}

lanes shuffle(lanes a, lanes b) { return __builtin_shufflevector(a * b, a, 0, 5, -1, 3); }

void scale(float *restrict to, const float *restrict from, const int *keep, int count) {
  for (int index = 0; index < count; index++)
    if (keep[index]) to[index] = from[index] * 2;
}

int builtins(int a, unsigned b, void *pointer) {
  int product;
  __builtin_prefetch(pointer);
  __builtin_assume(a > 0);
  consume(__builtin_assume_aligned(pointer, 16));
  __asm__ volatile("" : "+r"(a) : "m"(b) : "memory");
  if (__builtin_expect(__builtin_mul_overflow(a, a, &product), 0)) __builtin_trap();
  switch (b) {
  case 1: case 2: return __builtin_clz(b) + __builtin_object_size(pointer, 0);
  case 7: return printf("%s %f", names[a], (union number){a}.real);
  }
  return unprototyped(product, 1.0f) + __builtin_bswap32(b);
}

double strict(double a, float b) {
  _Complex double z = a + b * 1.0i;
  return __real__(z * z) + (int)a + __builtin_fma(a, a, b);
}

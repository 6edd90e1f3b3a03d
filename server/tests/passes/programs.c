// Twenty small programs with loops, memory and calls. The tests cut this file at its `//---` lines.
//--- sum
static int square(int x) { return x * x; }
int sum_of_squares(const int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += square(a[i]); return s; }
//--- clamp
void report(int);
static int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
int step(int *state, int delta) { *state = clamp(*state + delta, 0, 100); if (*state == 100) report(delta); return *state; }
//--- length
unsigned length(const char *s) { unsigned n = 0; while (s[n]) n++; return n; }
int is_long(const char *s) { return length(s) > 1; }
//--- gcd
unsigned gcd(unsigned a, unsigned b) { while (b) { unsigned t = a % b; a = b; b = t; } return a; }
int coprime(unsigned a, unsigned b) { return gcd(a, b) == 1; }
//--- list
struct node { int value; struct node *next; };
struct node *find(struct node *n, int value) { for (; n; n = n->next) if (n->value == value) return n; return 0; }
int has(struct node *n, int value) { return find(n, value) != 0; }
//--- swap
static void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; }
void sort3(int *v) { if (v[0] > v[1]) swap(v, v + 1); if (v[1] > v[2]) swap(v + 1, v + 2); if (v[0] > v[1]) swap(v, v + 1); }
//--- bits
int count_bits(unsigned x) { int n = 0; for (; x; x >>= 1) n += x & 1; return n; }
int parity(unsigned *p) { return count_bits(*p) & 1; }
//--- search
int search(const int *a, int n, int key) {
  int low = 0, high = n;
  while (low < high) { int middle = low + (high - low) / 2; if (a[middle] < key) low = middle + 1; else high = middle; }
  return low;
}
//--- stack
struct stack { int top; int items[8]; };
void overflow(void);
void push(struct stack *s, int x) { if (s->top == 8) overflow(); else s->items[s->top++] = x; }
int pop(struct stack *s) { return s->top ? s->items[--s->top] : -1; }
//--- visit
int visit(int);
int visit_all(const int *a, int n) { int failed = 0; for (int i = 0; i < n; i++) if (visit(a[i]) < 0) failed++; return failed; }
//--- copy
void copy(char *to, const char *from) { while ((*to++ = *from++)) {} }
char first_of_copy(char *to, const char *from) { copy(to, from); return to[0]; }
//--- maximum
static int larger(int a, int b) { return a > b ? a : b; }
int maximum(const int *a) { int m = a[0]; for (int i = 1; i < 3; i++) m = larger(m, a[i]); return m; }
//--- counter
int calls, total;
void flush(int);
void record(int x) { total += x; if (++calls % 4 == 0) { flush(total); total = 0; } }
//--- hash
unsigned hash(const unsigned char *s, int n) { unsigned h = 5381; while (n-- > 0) h = (h << 5) + h ^ *s++; return h; }
//--- reverse
void reverse(short *a, int n) { for (int i = 0, j = n - 1; i < j; i++, j--) { short t = a[i]; a[i] = a[j]; a[j] = t; } }
//--- fibonacci
unsigned fibonacci(int n) { unsigned a = 0, b = 1; for (int i = 0; i < n; i++) { unsigned c = a + b; a = b; b = c; } return a; }
void store_fibonacci(unsigned *out, int n) { *out = fibonacci(n); }
//--- classify
void emit(int);
static int kind(char c) { switch (c) { case ' ': return 0; case '+': case '-': return 1; default: return c >= '0' && c <= '9' ? 2 : 3; } }
void classify(const char *s) { for (; *s; s++) emit(kind(*s)); }
//--- point
struct point { int x, y; };
static struct point add(struct point a, struct point b) { struct point c = { a.x + b.x, a.y + b.y }; return c; }
void move(struct point *p, int dx, int dy) { struct point d = { dx, dy }; *p = add(*p, d); }
//--- fill
void done(int *);
void fill(int *a, int n, int value) { for (int i = 0; i < n; i++) a[i] = value + i; done(a); }
//--- equal
int equal(const int *a, const int *b, int n) { for (int i = 0; i < n; i++) if (a[i] != b[i]) return 0; return 1; }
int is_repeat(const int *a) { return equal(a, a + 2, 2); }

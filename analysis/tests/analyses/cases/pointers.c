// Code in which each action has to write the types of pointers, for releases that have them.

int printf(const char *, ...);

struct node { struct node *next; int key; float weight; };
struct pair { short *values; struct pair *other; };

#define APART __attribute__((noinline))

APART void scale(float *to, float *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] * 3;
}

APART int walk(struct node *nodes, int n) {
  int sum = 0;
  for (; n > 0; n--, nodes++) sum += nodes->key;
  return sum;
}

APART struct node *second_heavy(struct node *list, int key) {
  struct node *found = list->next->next;
  return found->key * 7 + 1 > key ? found : 0;
}

APART struct node *second_light(struct node *list, int key) {
  struct node *found = list->next->next;
  return found->key * 9 + 2 > key ? found : 0;
}

// The same code, on pointers to different types.
APART void swap_ints(int **a, int **b) { int *old = *a; *a = *b; *b = old; }
APART void swap_pairs(struct pair **a, struct pair **b) { struct pair *old = *a; *a = *b; *b = old; }

APART int twice(int x) { return 2 * x; }
APART int thrice(int x) { return 3 * x; }
APART int first(int x) { return (twice(x ^ 5) + 11) * x - 4; }
APART int second(int x) { return (thrice(x ^ 6) + 12) * x - 3; }

APART int jump(unsigned char op, int x) {
  static void *targets[] = { &&add, &&mul };
  int unused = x * 5, sum = 0;
  for (int i = 9; i > 0; i--) sum += (i * x ^ 5) + 11;
  goto *targets[op & 1];
add: return sum + x;
mul: return sum * x;
}

APART int bounded(unsigned char x) { return x > 300 ? twice(x) : x; }

int main(void) {
  float numbers[4] = { 1, 2, 3, 4 };
  struct node nodes[3] = { { nodes + 1, 1 }, { nodes + 2, 2 }, { nodes, 3 } };
  int *a = &nodes[0].key, *b = &nodes[1].key;
  struct pair pair, *p = &pair, *q = 0;
  scale(numbers, numbers + 2, 2);
  swap_ints(&a, &b);
  swap_pairs(&p, &q);
  printf("%g %d %d %d %d\n", numbers[1], walk(nodes, 3), *a, !p, bounded(7));
  printf("%d %d\n", second_heavy(nodes, 1)->key, !second_light(nodes, 99));
  printf("%d %d %d %d\n", first(3), second(4), jump(0, 2), jump(1, 3));
}

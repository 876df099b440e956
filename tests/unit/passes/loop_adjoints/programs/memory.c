#include "check.h"
#include <stdint.h>

double rows(double *x, int n) {
  double **row = malloc(3 * sizeof *row), s = 0;
  for (int i = 0; i < 3; i++) {
    row[i] = malloc(n * sizeof **row);
    memcpy(row[i], x, n * sizeof *x);
  }
  for (int step = 0; step < 4; step++) {
    for (int j = 0; j < n; j++) row[0][j] = row[1][j] * row[2][(j + 1) % n] + 0.1;
    double *first = row[0];
    memmove(row, row + 1, 2 * sizeof *row);
    row[2] = first;
  }
  for (int j = 0; j < n; j++) s += row[2][j] * row[0][j];
  for (int i = 0; i < 3; i++) free(row[i]);
  free(row);
  return s;
}
CHECK_TWICE(rows)

struct node { struct node *next; int rank; double value; };
double list(double *x, int n) {
  struct node *head = 0;
  for (int i = 0; i < n; i++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){head, i, x[i] * (head ? head->value + 1 : 1)};
    head = node;
  }
  double s = 0;
  while (head) {
    struct node *next = head->next;
    s += head->value * head->value * head->rank;
    free(head);
    head = next;
  }
  return s;
}
CHECK_TWICE(list)

double growing(double *x, int n) {
  double *all = 0, s = 0;
  for (int i = 0; i < n; i++) {
    all = realloc(all, (i + 1) * sizeof *all);
    all[i] = x[i] * (i ? all[i / 2] : 2);
  }
  all = realloc(all, 5 * sizeof *all);
  for (int i = 0; i < 5; i++) s += all[i] * all[4 - i];
  free(all);
  return s;
}
CHECK_TWICE(growing)

static double left[N], right[N], *now = left, *next = right;
double global_buffers(double *x, int n) {
  for (int i = 0; i < n; i++) now[i] = x[i];
  for (int step = 0; step < 3; step++) {
    for (int i = 0; i < n; i++) next[i] = now[i] * now[(i + 1) % n];
    double *old = now;
    now = next, next = old;
  }
  return now[0] + now[5];
}
CHECK_TWICE(global_buffers)

double *workspace;
static _Thread_local double carried;
OPAQUE static void carry(int i) { carried = carried * workspace[i] + 1; }
double global_heap(double *x, int n) {
  workspace = malloc(n * sizeof *x);
  carried = x[0];
  for (int i = 0; i < n; i++) workspace[i] = x[i] * x[i], carry(i);
  free(workspace);
  return carried;
}
CHECK(global_heap)

struct pair { float a, b; };
struct tagged { int tag; float value; };
struct three { float a, b, c; };
OPAQUE struct pair turn(struct pair p) { return (struct pair){p.b * p.a, p.a + 1}; }
OPAQUE struct tagged bump(struct tagged t) { return (struct tagged){t.tag + 1, t.value * t.value * t.tag}; }
OPAQUE struct three roll(struct three t) { return (struct three){t.b, t.c * t.a, t.a}; }
double small_structs(double *x, int n) {
  struct pair p[2] = {{x[0], x[1]}, {x[2], x[3]}};
  struct tagged t[2] = {{1, x[4]}, {2, x[5]}};
  struct three r = {x[5], x[6], x[7]};
  for (int i = 0; i < n / 2; i++) {
    p[i % 2] = turn(p[1 - i % 2]);
    t[i % 2] = bump(t[1 - i % 2]);
    r = roll(r);
  }
  return p[0].a + p[1].b + t[0].value * t[1].tag + r.a * r.b;
}
CHECK_ROUGHLY(small_structs)

struct mixed { char name[3]; float gain; double at[5]; const double *source; long hits; short k; };
double mixed_arrays(double *x, int n) {
  struct mixed *all = calloc(n, sizeof *all), *copy = malloc(n * sizeof *all);
  for (int i = 0; i < n; i++) {
    all[i].gain = x[i], all[i].source = x + i, all[i].k = i % 5;
    for (int j = 0; j < n - 3; j++) all[i].at[j] = x[j] * x[i], all[i].hits++;
  }
  memcpy(copy, all, n * sizeof *all);
  memmove(copy + 1, copy, (n - 1) * sizeof *all);
  memset(copy + 2, 0, sizeof *all);
  copy[2].source = x;
  double s = 0;
  for (int i = 0; i < n; i++) s += copy[i].gain * copy[i].at[copy[i].k] * *copy[i].source / (1 + copy[i].hits);
  free(all), free(copy);
  return s;
}
CHECK_ROUGHLY(mixed_arrays)

OPAQUE static void axpy(double *to, const double *from, int n) {
  for (int i = 0; i < n; i++) to[i] += to[i] * from[n - 1 - i];
}
double aliased(double *x, int n) {
  axpy(x, x, n);
  axpy(x + 1, x, n - 1);
  return x[0] * x[n - 1] + x[3];
}
CHECK_TWICE(aliased)

static const double fixed[N] = {1, 2, 3, 4, 5, 6, 7, 8};
double sometimes_active(double *x, int n) {
  double local[N], plain[N], s = 0;
  for (int i = 0; i < n; i++) plain[i] = i;
  for (int i = 0; i < n; i++) {
    const double *choices[] = {x, fixed, plain}, *p = choices[i % 3];
    memcpy(local, p, n * sizeof *x);
    s += local[i] * p[n - 1 - i] * x[i];
  }
  return s;
}
CHECK_TWICE(sometimes_active)

double scoped(double *x, int n) {
  double s = 0;
  for (int i = 1; i < n; i++) {
    double grid[i][i], big[20000];
    for (int j = 0; j < i * i; j++) grid[j / i][j % i] = big[j] = x[j % n] * (1 + 0.1 * s);
    for (int j = 0; j < i; j++) s += 0.1 * grid[j][i - 1 - j] * big[j];
  }
  return s;
}
CHECK(scoped)

union either { double number; uint64_t bits; };
double through_integers(double *x, int n) {
  uint64_t parked[N];
  union either u = {x[0] * x[1]}, v;
  for (int i = 0; i < n; i++) memcpy(&parked[i], &x[n - 1 - i], sizeof *x);
  v.bits = u.bits;
  double back, *p = (double *)((uintptr_t)x + 8 * (n - 5));
  memcpy(&back, &parked[n / 2], sizeof back);
  return back * v.number * *p;
}
CHECK(through_integers)

struct slot { int is_number; union { char code; double number; }; };
double shared_bytes(double *x, int n) {
  struct slot best = {0, {.code = 'a'}};
  double s = 0;
  for (int i = 0; i < n; i++) {
    s += best.is_number ? best.number * x[i] : best.code == 'a' ? x[1] : 2;
    if (i % 3) best.is_number = 1, best.number = x[i] * s / 100;
    else if (i == n - 5) memset(&best, 0, sizeof best), best.code = 'b';
  }
  return s;
}
CHECK(shared_bytes)

static void swap_bytes(void *a, void *b, size_t size) {
  char held[16];
  memcpy(held, a, size), memcpy(a, b, size), memcpy(b, held, size);
}
double untyped_swaps(double *x, int n) {
  double *p = x, *q = x + 3, *aligned;
  if (posix_memalign((void **)&aligned, 64, sizeof *x)) abort();
  *aligned = x[1];
  for (int i = 0; i < n / 2; i++) {
    swap_bytes(x + i, aligned, sizeof *x), swap_bytes(&p, &q, sizeof p);
    *p *= *q + *aligned;
  }
  free(aligned);
  return x[0] * x[3] + x[2];
}
CHECK(untyped_swaps)

static struct { uint64_t seed; double bins[4]; } walk;
double counters_beside_floats(double *x, int n) {
  memset(&walk, 0, sizeof walk);
  for (int i = 0; i < n; i++) {
    walk.seed = walk.seed * 6364136223846793005 + 1442695040888963407;
    union either noise = {.bits = walk.seed >> 12 | 0x3ff0000000000000};
    walk.bins[i % 4] += noise.number * x[i] * (1 + walk.bins[0]);
  }
  return walk.bins[1] * walk.bins[3];
}
CHECK(counters_beside_floats)

struct parked { long bits; int from; };
static void park(struct parked *p, double *x, int depth) {
  if (depth) park(p, x, depth - 1), p->from++;
  else memcpy(&p->bits, x + p->from, sizeof *x);
}
double in_integer_fields(double *x, int n) {
  struct parked all[3];
  for (int i = 0; i < 3; i++) all[i].from = i, park(all + i, x, n / 4);
  union either u = {x[5] * x[6]}, v = {.bits = all[n / 4].bits};
  all[n / 8].bits = u.bits;
  u.bits = all[n % 7].bits;
  return u.number * v.number;
}
CHECK(in_integer_fields)

union cell { double *pointer; float numbers[2]; };
OPAQUE static float product(union cell *c) { return c->numbers[0] * c->numbers[1]; }
double pointer_then_float(double *x, int n) {
  union cell cells[2];
  double s = 0;
  for (int i = 0; i < n; i++) {
    cells[i % 2].numbers[0] = x[i], cells[i % 2].numbers[1] = x[0];
    s += product(&cells[(i + n) % 2]);
    cells[i % 2].pointer = x + i;
    s += *cells[(i + n) % 2].pointer;
  }
  return s;
}
CHECK_ROUGHLY(pointer_then_float)

double sorted(double *x, int n) {
  struct { double key; int from; } item[N], held;
  for (int i = 0; i < n; i++) item[i].key = sin(9 * x[i]), item[i].from = i;
  for (int i = 1; i < n; i++) {
    int j = i;
    for (held = item[i]; j && item[j - 1].key > held.key; j--) item[j] = item[j - 1];
    item[j] = held;
  }
  double s = 0;
  for (int i = 0; i < n; i++) s += i * item[i].key * x[item[i].from];
  return s;
}
CHECK_TWICE(sorted)

double determinant(double *x, int n) {
  double m[3][3], d = 1;
  for (int i = 0; i < 9; i++) m[i / 3][i % 3] = x[i % n] + (i % 4 == 0);
  for (int k = 0; k < n - 5; k++) {
    d *= m[k][k];
    for (int i = k + 1; i < 3; i++)
      for (int j = 2; j >= k; j--) m[i][j] -= m[i][k] / m[k][k] * m[k][j];
  }
  return d;
}
CHECK_TWICE(determinant)

double index_set_by_printing(double *x, int n) {
  FILE *sink = tmpfile();
  double s = 0;
  int length = 0;
  for (int i = 0; i < n; i++) {
    s += x[length] * x[i];
    fprintf(sink, "%d%n", i * i * i, &length);
  }
  fclose(sink);
  return s;
}
CHECK(index_set_by_printing)

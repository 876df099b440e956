// Callbacks, tables, by-value structs, unions, bit-fields, variable-length arrays and setjmp.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#define KEEP __attribute__((noinline)) static

struct big { long a[5]; char tag; };
union word { float f; unsigned u; unsigned char b[4]; struct { unsigned low : 3, high : 9; } s; };
struct ops { int (*apply)(int); const struct ops *next; };
typedef float pair __attribute__((vector_size(8)));

static int up(int x) { return x + 3; }
static int flip(int x) { return -x; }
static const struct ops last = {flip, 0}, first = {up, &last};
static int cell;
static jmp_buf point;

KEEP int chain(const struct ops *o, int x) { return o ? chain(o->next, o->apply(x)) : x; }
KEEP void set(int *p, int (*f)(int), int x) { *p = f(x); }
KEEP void store(int *p, int twice, int x) { if (twice) x *= x + 7; *p = x; }
static long spoil(struct big b) { b.a[2] += b.tag; return b.a[2]; }
KEEP int squares(int n, int x) {
  int v[n], sum = 0;
  for (int i = 0; i < n; i++) v[i] = i * x;
  for (int i = 0; i < n; i++) sum += v[(i * 3 + x) % n];
  return sum;
}
static int scratch(int n) { char v[n]; memset(v, n, n); return ((volatile char *)v)[n / 2]; }
static int total(int n, ...) {
  va_list rest;
  va_start(rest, n);
  int sum = 0;
  while (n--) sum += va_arg(rest, int);
  va_end(rest);
  return sum;
}
static void leap(int x) { longjmp(point, x); }
static int guarded(int x) { if (setjmp(point)) return 1; leap(x); return 0; }
static int jump(int x) { static void *to[] = {&&a, &&b}; goto *to[x & 1]; a: return 5; b: return 6; }
static void add(int *restrict a, const int *restrict b) { a[0] += b[0]; a[1] += b[0]; }
KEEP int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int main(int argc, char **argv) {
  struct big b = {{1, 2, 3, 4, argc}, 9};
  union word w = {.f = argc + 0.5f};
  w.b[1] = 7, w.s.high ^= 0x55;
  pair p = {argc, 2};
  float halves[2];
  memcpy(halves, &p, sizeof p);
  long sum = spoil(b) + spoil(b) + b.a[2];
  // This overflows the stack unless each trip frees its array.
  for (int i = 0; i < 20000; i++) sum += scratch(4000 + argc);
  int v[3] = {argc, 2, 3};
  add(v, v + 2), add(v + 1, v);
  cell = 1, store(&cell, 1, argc), sum += cell, set(&cell, up, argc), sum += cell;
  printf("%ld %x %f %d %d\n", sum, w.u, halves[0] - halves[1], v[1], v[2]);
  printf("%d %d %d %d %d %d\n", chain(&first, argc), squares(7, argc), total(2, argc, 4),
         guarded(argc), jump(argc), fib(20));
}

// Everyday functions on numbers and arrays, for the prover's rates.
long dot(const int *a, const int *b, int n) {
  long total = 0;
  for (int i = 0; i < n; i++) total += (long)a[i] * b[i];
  return total;
}
int index_of_largest(const int *a, int n) {
  int best = 0;
  for (int i = 1; i < n; i++)
    if (a[i] > a[best]) best = i;
  return best;
}
void prefix_sums(int *a, int n) {
  for (int i = 1; i < n; i++) a[i] += a[i - 1];
}
void bubble(int *a, int n) {
  for (int end = n - 1; end > 0; end--)
    for (int i = 0; i < end; i++)
      if (a[i] > a[i + 1]) { int t = a[i]; a[i] = a[i + 1]; a[i + 1] = t; }
}
int partition(int *a, int low, int high) {
  int pivot = a[high], next = low;
  for (int i = low; i < high; i++)
    if (a[i] < pivot) { int t = a[i]; a[i] = a[next]; a[next++] = t; }
  a[high] = a[next];
  a[next] = pivot;
  return next;
}
int unique(int *a, int n) {
  int kept = 0;
  for (int i = 0; i < n; i++)
    if (kept == 0 || a[kept - 1] != a[i]) a[kept++] = a[i];
  return kept;
}
unsigned long fibonacci(unsigned n) {
  unsigned long a = 0, b = 1;
  while (n--) { unsigned long next = a + b; a = b; b = next; }
  return a;
}
int collatz(unsigned n) {
  int steps = 0;
  for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}
int is_prime(int n) {
  if (n < 2) return 0;
  for (int d = 2; d * d <= n; d++)
    if (n % d == 0) return 0;
  return 1;
}
int bits_set(unsigned x) {
  int count = 0;
  while (x) { x &= x - 1; count++; }
  return count;
}
double horner(const double *c, int n, double x) {
  double y = 0;
  for (int i = n - 1; i >= 0; i--) y = y * x + c[i];
  return y;
}
void scale(float *v, int n, float a, float b) {
  for (int i = 0; i < n; i++) v[i] = v[i] * (a / b);
}
void transpose(int m[4][4]) {
  for (int i = 0; i < 4; i++)
    for (int j = i + 1; j < 4; j++) { int t = m[i][j]; m[i][j] = m[j][i]; m[j][i] = t; }
}
static int smaller(int a, int b) { return a < b ? a : b; }
int fewest_coins(int amount) {
  int best[16];
  best[0] = 0;
  for (int i = 1; i < 16; i++) {
    best[i] = best[i - 1] + 1;
    if (i >= 4) best[i] = smaller(best[i], best[i - 4] + 1);
  }
  return best[amount & 15];
}

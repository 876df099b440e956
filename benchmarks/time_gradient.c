// Times `function`, `gradient` or `gradients` (vector mode) for gradients.py. It prints the best
// CPU time of one call, system time included, and the peak of resident memory in kilobytes.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

// The lanes are a cache line more than a power of two apart.
enum { N = 2048, LANE = N + 8, ROUNDS = 20, CALLS = 5 };
double f(double *x, int n);
void gradient(double *x, double *dx, int n);
void gradients(double *x, double *dx, int n);
static double start[N], x[N], dx[WIDTH * LANE];

static void call(int lanes) {
  memcpy(x, start, sizeof x);
  memset(dx, 0, lanes * LANE * sizeof *dx);
  if (lanes == 0) f(x, N);
  else if (lanes == 1) gradient(x, dx, N);
  else gradients(x, dx, N);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// The slope along one direction, in the last lane, against central differences.
static int is_right(int lanes) {
  double slope = 0, ends[2], h = 1e-6;
  for (int i = 0; i < N; i++) slope += dx[(lanes - 1) * LANE + i] * cos(i);
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < N; i++) x[i] = start[i] + (side ? h : -h) * cos(i);
    ends[side] = f(x, N);
  }
  return fabs((ends[1] - ends[0]) / (2 * h) - slope) <= 1e-4 * fabs(slope) + 1e-7 * fabs(ends[0]);
}

// `getrusage` would count the memory of the process that started this one.
static long peak_kilobytes(void) {
  char line[256];
  long peak = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (status && fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &peak);
  return peak;
}

int main(int argc, char **argv) {
  int lanes = !strcmp(argv[1], "function") ? 0 : !strcmp(argv[1], "gradient") ? 1 : WIDTH;
  double best = INFINITY;
  for (int i = 0; i < N; i++) start[i] = 0.5 + 0.4 * sin(i * i * 1.7);
  for (int round = 0; round < ROUNDS; round++) {
    double before = now();
    for (int i = 0; i < CALLS; i++) call(lanes);
    best = fmin(best, (now() - before) / CALLS);
  }
  if (lanes && !is_right(lanes)) return fprintf(stderr, "%s: wrong gradient\n", argv[0]), 1;
  printf("%g %ld\n", best, peak_kilobytes());
}

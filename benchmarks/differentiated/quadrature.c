// An integral by bisection: very many small calls that pass numbers by value.
static double curve(const double *x, double t) { return (x[0] + t * (x[1] + t * x[2])) * x[3]; }
static double area(const double *x, double from, double to, int depth) {
  double middle = 0.5 * (from + to);
  if (depth == 0) return (to - from) * curve(x, middle);
  return area(x, from, middle, depth - 1) + area(x, middle, to, depth - 1);
}
double f(double *x, int n) { return area(x, x[4], 1 + x[5], 15); }

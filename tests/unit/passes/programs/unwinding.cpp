// Exceptions that cross inlined frames, with destructors, rethrows and virtual calls.
extern "C" int printf(const char *, ...);

struct Noisy {
  int id;
  ~Noisy() { printf("~%d ", id); }
};
struct Shape {
  virtual int area() const { return 1; }
};
struct Square : Shape {
  int side;
  Square(int s) : side(s) {}
  int area() const override { return side * side; }
};

static void fail(int kind) {
  if (kind == 1) throw 7;
  if (kind == 2) throw 2.5;
  if (kind == 3) throw Square(3);
}
static int inner(int kind) {
  Noisy n{kind};
  try {
    fail(kind);
  } catch (int x) {
    Noisy m{10 + x};
    fail(kind + 1);
  }
  return kind;
}
static int middle(int kind) {
  Noisy n{20};
  int first = inner(0);
  try {
    return first + inner(kind);
  } catch (double) {
    if (kind == 2) throw;
    return -1;
  }
}
__attribute__((noinline)) static int attempt(int (*f)(int), int kind) {
  Noisy n{30};
  return f(kind) + 1;
}

int main(int argc, char **) {
  for (int kind = argc - 1; kind < 5; kind++) {
    int stage = 0;
    try {
      stage += middle(kind & 4);
      stage += 100;
      stage += kind & 1 ? middle(kind) : attempt(middle, kind);
    } catch (const Shape &s) {
      stage += s.area();
    } catch (...) {
      stage += 1000;
    }
    printf("%d\n", stage);
  }
}

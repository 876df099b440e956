// The two instrumenting examples, at work in an optimized program.
// REQUIRES: clang
// RUN: %clang -S -emit-llvm -O1 -Xclang -disable-llvm-passes %s -o - \
// RUN:   | pyopt -load-pass-plugin=%examples/count_calls.py \
// RUN:       -load-pass-plugin=%examples/check_bounds.py -passes=count-calls,check-bounds \
// RUN:   | %clang -O2 -xir - -o %t
// RUN: %t 2>&1 | filecheck %s
// With an argument, it reads one element too far, and is ended by a signal.
// RUN: %python -c "import subprocess, sys; assert subprocess.call(sys.argv[1:]) < 0" %t more

// CHECK-DAG: square: 4
// CHECK-DAG: main: 1

int numbers[4];

__attribute__((const)) static int square(int x) { return x * x; }

int main(int count, char **arguments) {
  int sum = 0;
  for (int i = 0; i < 3 + count; i++)
    sum += square(numbers[i]);
  return sum == 12345;
}

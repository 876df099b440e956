// Arrays that the reverse sweep reads again stay off the tape.
// REQUIRES: clang
// RUN: %clang -g -S -emit-llvm %s -o %t.ll
// RUN: pyopt -passes='loop-adjoints<func=retained>' -pass-remarks=loop-adjoints %t.ll -o %t.out 2>&1 | filecheck %s --check-prefix=RETAINED
// RUN: filecheck %s --check-prefix=POOL --input-file=%t.out
// RUN: pyopt -passes='loop-adjoints<func=copied>' -pass-remarks=loop-adjoints -disable-output %t.ll 2>&1 | filecheck %s --check-prefix=COPIED
void *malloc(unsigned long), free(void *);

// `t` is written once, so it is kept whole. Its shadow goes back to the pool at the `free`.
// POOL-LABEL: define void @retained.grad(
// POOL-NOT: @malloc
// POOL: call ptr @pyopt.temporary.retain(
// POOL: call ptr @pyopt.shadow.take(
// POOL-NOT: @free(
// POOL: call void @pyopt.shadow.give_back(
// POOL: call void @pyopt.shadow.wipe(
void retained(double *x, int n) {
  for (int step = 0; step < n; step++) {
    double *t = malloc(n * sizeof *x);
    for (int i = 0; i < n; i++) t[i] = 2 * x[i];
    // RETAINED: temporaries.c:22:5: remark: loop in 'retained' saves nothing per trip
    for (int i = 1; i < n; i++) x[i] = t[i] * t[i - 1];
    free(t);
  }
}

// `state` is overwritten, but not while it is multiplied. One copy serves all the rows.
double copied(const double *x, int n) {
  double state[8] = {1}, next[8];
  for (int step = 0; step < n; step++) {
    // COPIED: temporaries.c:32:5: remark: loop in 'copied' saves 8 bytes per trip (a pointer)
    for (int i = 0; i < 8; i++) {
      double sum = 0;
      // COPIED: temporaries.c:35:7: remark: loop in 'copied' saves nothing per trip
      for (int j = 0; j < 8; j++) sum += x[8 * i + j] * state[j];
      next[i] = sum;
    }
    for (int i = 0; i < 8; i++) state[i] = next[i];
  }
  return state[0];
}

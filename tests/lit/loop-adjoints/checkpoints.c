// Remarks tell where checkpoints would help, and a warning tells why a loop cannot have them.
// REQUIRES: clang
// RUN: %clang -g -S -emit-llvm %s -o %t.ll
// RUN: pyopt -passes='loop-adjoints<func=f>' -pass-remarks=loop-adjoints -disable-output %t.ll 2>&1 | filecheck %s --check-prefix=PLAIN
// RUN: pyopt -passes='loop-adjoints<func=f;checkpoint>' -pass-remarks=loop-adjoints -disable-output %t.ll 2>&1 | filecheck %s
int rand(void);

double f(double *x, int n) {
  // PLAIN-NOT: 11:3: remark: the tape grows
  // CHECK: checkpoints.c:11:3: warning: loop in 'f' keeps its whole tape, without checkpoints: {{.*}}@rand(){{.*}} an effect that must not be repeated
  for (int step = 0; step < n; step++)
    for (int i = 0; i < n; i++) x[i] *= x[rand() % n];
  // PLAIN: checkpoints.c:15:3: remark: the tape grows with the trips of this loop in 'f'; with 'loop-adjoints<checkpoint>'
  // CHECK: checkpoints.c:15:3: remark: loop in 'f' has checkpoints
  for (int step = 0; step < n; step++)
    for (int i = 1; i < n; i++) x[i] *= x[i - 1];
  return x[n - 1];
}

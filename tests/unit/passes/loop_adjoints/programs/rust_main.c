#include "check.h"

extern const struct { Primal *primal; Reverse *reverse; Forward *forward; } CASES[];

__attribute__((constructor)) static void check_all(void) {
  for (int i = 0; i < COUNT; i++)
    check((char[]){'0' + i, 0}, CASES[i].primal, CASES[i].reverse, CASES[i].forward, 0, 1e-5);
}

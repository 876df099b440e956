// Everyday functions on structs, trees and globals, for the prover's rates.
void *malloc(unsigned long);
void free(void *);
struct cell { struct cell *next; long value; };
struct tree { int key; struct tree *left, *right; };
struct heap { int size, items[32]; };
struct range { int low, high; };
int parents[64], lookups;

struct cell *prepend(struct cell *list, long value) {
  struct cell *first = malloc(sizeof *first);
  if (!first) return list;
  first->next = list;
  first->value = value;
  return first;
}
void release(struct cell *list) {
  while (list) { struct cell *next = list->next; free(list); list = next; }
}
struct cell *middle(struct cell *slow) {
  for (struct cell *fast = slow; fast && fast->next; fast = fast->next->next) slow = slow->next;
  return slow;
}
void remove_all(struct cell **link, long value) {
  while (*link)
    if ((*link)->value == value) *link = (*link)->next;
    else link = &(*link)->next;
}
struct tree *look_up(struct tree *t, int key) {
  while (t && t->key != key) t = key < t->key ? t->left : t->right;
  return t;
}
int height(const struct tree *t) {
  if (!t) return 0;
  int left = height(t->left), right = height(t->right);
  return 1 + (left > right ? left : right);
}
void heap_add(struct heap *h, int item) {
  int at = h->size++;
  for (; at > 0 && h->items[(at - 1) / 2] > item; at = (at - 1) / 2)
    h->items[at] = h->items[(at - 1) / 2];
  h->items[at] = item;
}
int root_of(int x) {
  while (parents[x] != x) { lookups++; x = parents[x] = parents[parents[x]]; }
  return x;
}
void widen(struct range *r, const int *values, int n) {
  for (int i = 0; i < n; i++) {
    if (values[i] < r->low) r->low = values[i];
    if (values[i] > r->high) r->high = values[i];
  }
}
int covered(const struct range *ranges, int n) {
  struct range current = {0, 0};
  int total = 0;
  for (int i = 0; i < n; i++) {
    if (ranges[i].low > current.high) { total += current.high - current.low; current.low = ranges[i].low; }
    if (ranges[i].high > current.high) current.high = ranges[i].high;
  }
  return total + current.high - current.low;
}
void tally(int *total, int n) {
  for (int i = 0; i < n; i++) *total += i;
}

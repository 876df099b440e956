// Everyday functions on bytes, for the prover's rates.
int putchar(int);
char *copy(char *to, const char *from) {
  char *start = to;
  while ((*to++ = *from++)) {}
  return start;
}
const char *last_of(const char *s, char wanted) {
  const char *found = 0;
  for (; *s; s++)
    if (*s == wanted) found = s;
  return found;
}
int is_palindrome(const char *s, int n) {
  int i = 0, j = n - 1;
  while (i < j)
    if (s[i++] != s[j--]) return 0;
  return 1;
}
unsigned hash(const unsigned char *s) {
  unsigned h = 5381;
  int c;
  while ((c = *s++)) h = h * 33 ^ c;
  return h;
}
static int is_blank(char c) { return c == ' ' || c == '\n'; }
void squeeze(char *s) {
  char *out = s;
  for (int was_blank = 0; *s; s++) {
    if (!is_blank(*s) || !was_blank) *out++ = *s;
    was_blank = is_blank(*s);
  }
  *out = 0;
}
int to_decimal(unsigned n, char *out) {
  char digits[10];
  int count = 0;
  do { digits[count++] = '0' + n % 10; n /= 10; } while (n);
  for (int i = 0; i < count; i++) out[i] = digits[count - 1 - i];
  return count;
}
int from_hex(const char *s) {
  int value = 0;
  for (;; s++) {
    if (*s >= '0' && *s <= '9') value = value << 4 | (*s - '0');
    else if (*s >= 'a' && *s <= 'f') value = value << 4 | (*s - 'a' + 10);
    else return value;
  }
}
int is_balanced(const char *s) {
  int depth = 0;
  for (; *s; s++) switch (*s) {
    case '(': depth++; break;
    case ')': if (--depth < 0) return 0;
  }
  return depth == 0;
}
int run_lengths(const char *in, int n, unsigned char *out) {
  int size = 0;
  for (int i = 0; i < n;) {
    int run = 1;
    while (i + run < n && in[i + run] == in[i]) run++;
    out[size++] = run;
    out[size++] = in[i];
    i += run;
  }
  return size;
}
void rotate_letters(char *s, int n) {
  for (int i = 0; i < n; i++)
    if (s[i] >= 'a' && s[i] <= 'z') s[i] = 'a' + (s[i] - 'a' + 13) % 26;
}
void show_binary(unsigned char byte) {
  for (int bit = 7; bit >= 0; bit--) putchar('0' + (byte >> bit & 1));
}

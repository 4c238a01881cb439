// Matches a name against a wildcard pattern: recursion, backtracking, and equalities between inputs.
// INPUT: 9 bytes   PATHS: 4924
enum { PATTERN = 5, NAME = 4 };

static int matches(const unsigned char *pattern, int p, const unsigned char *name, int n) {
    for (; p < PATTERN; p++, n++) {
        if (pattern[p] == '*') {
            for (int rest = n; rest <= NAME; rest++) {
                if (matches(pattern, p + 1, name, rest)) return 1;
                if (rest < NAME && name[rest] == '/') break;
            }
            return 0;
        }
        if (n == NAME) return 0;
        if (pattern[p] == '?') {
            if (name[n] == '/') return 0;
            continue;
        }
        if (pattern[p] == '\\' && ++p == PATTERN) return 0;
        if (pattern[p] != name[n]) return 0;
    }
    return n == NAME;
}

int run(const unsigned char *input) {
    return matches(input, 0, input + PATTERN, 0);
}

// Counts the matches of a few regular expressions in the text.
#include "pcre2.h"
#include "text.h"

static const char *const PATTERNS[] = {
    "\\b(\\w+)\\s*\\(([^()]*)\\)",
    "(?s)/\\*.*?\\*/",
    "(?i)\\b(?:if|while|for|switch)\\b.*[;{]",
    "(\\w+) = \\1\\b",
    "(?m)^\\s*#\\s*(\\w+)(.*)$",
};

int main(int argc, char **argv) {
    struct text text = read_text(argv + 1);
    pcre2_match_data *match = pcre2_match_data_create(4, NULL);
    for (int round = 0; round < 15; round++) {
        int error, matches = 0;
        PCRE2_SIZE at;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)PATTERNS[round % 5], PCRE2_ZERO_TERMINATED, 0, &error, &at, NULL);
        assert(code);
        for (at = 0; pcre2_match(code, (PCRE2_SPTR)text.bytes, text.size, at, 0, match, NULL) > 0; matches++)
            at = pcre2_get_ovector_pointer(match)[1];
        printf("%d\n", matches);
        pcre2_code_free(code);
    }
}

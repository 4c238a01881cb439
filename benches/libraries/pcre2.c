// Compiles the input as a regular expression, and matches it against its own text.
#include <stddef.h>
#include <stdint.h>

#include "pcre2.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int error;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile(data, size, PCRE2_NEVER_BACKSLASH_C, &error, &offset, NULL);
    if (!code)
        return 0;
    pcre2_match_data *match = pcre2_match_data_create(32, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    if (match && context) {
        // Backtracking takes exponential time without these limits.
        pcre2_set_match_limit(context, 100);
        pcre2_set_depth_limit(context, 100);
        pcre2_match(code, data, size, 0, 0, match, context);
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return 0;
}

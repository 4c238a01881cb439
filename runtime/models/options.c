/* Options of a command line. Words are never reordered, so options must come before operands. */
#include <string.h>

struct option {
    const char *name;
    int has_arg, *flag, val;
};

enum { NONE, REQUIRED };

/* They replace the C library's, which would keep their values from one run to the next. */
__attribute__((weak)) char *optarg;
__attribute__((weak)) int optind = 1, opterr = 1, optopt = '?';

/* The letters that are left of the word at `optind`, or null between words. */
static char *rest;

static int is_option(const char *word) { return word[0] == '-' && word[1]; }

/* GNU's would look past an operand for more options. */
static int stop_at_operand(int count, char *const *words) {
    if (__model_is_input(count)) return __model_imprecise(), -1;
    for (int i = optind + 1; i < count; i++)
        if (is_option(words[i])) __model_give_up();
    return -1;
}

static int long_option(int count, char *const *words, const struct option *options, int *index, int missing) {
    char *name = words[optind++] + 2;
    size_t length = __model_concretise(strcspn(name, "="));
    int found = -1, is_ambiguous = 0;
    for (int i = 0; options[i].name; i++) {
        if (strncmp(options[i].name, name, length)) continue;
        int is_whole = !options[i].name[length];
        /* Names that mean the same do not compete. */
        int differs = found >= 0 && (options[i].has_arg != options[found].has_arg || options[i].flag != options[found].flag ||
                                     options[i].val != options[found].val);
        is_ambiguous = (is_ambiguous || differs) && !is_whole;
        if (found < 0 || is_whole) found = i;
        if (is_whole) break;
    }
    if (found < 0 || is_ambiguous) return optopt = 0, '?';
    const struct option *option = &options[found];
    if (name[length] && option->has_arg == NONE) return optopt = option->val, '?';
    if (!name[length] && option->has_arg == REQUIRED && optind >= count) return optopt = option->val, missing;
    if (name[length]) optarg = name + length + 1;
    else if (option->has_arg == REQUIRED) optarg = words[optind++];
    if (index) *index = found;
    return option->flag ? (*option->flag = option->val, 0) : option->val;
}

static int short_option(int count, char *const *words, const char *letters, int missing) {
    char letter = *rest++, *value = rest;
    if (!*rest) rest = NULL, optind++;
    while (*letters && (*letters == ':' || *letters != letter)) letters++;
    if (!*letters) return optopt = letter, '?';
    if (letters[1] != ':') return *letters;
    if (rest) optarg = value, rest = NULL, optind++;
    else if (letters[2] == ':') return *letters;
    else if (optind < count) optarg = words[optind++];
    else return optopt = letter, missing;
    return *letters;
}

int MODEL(getopt_long)(int count, char *const *words, const char *letters, const struct option *options, int *index) {
    char order = *letters == '+' || *letters == '-' ? *letters++ : 0;
    int missing = *letters == ':' ? ':' : '?';
    optarg = NULL;
    if (!optind) optind = 1, rest = NULL;
    if (!rest) {
        if (optind >= count) return -1;
        char *word = words[optind];
        if (!is_option(word)) {
            if (order == '-') return optarg = words[optind++], 1;
            return order == '+' ? -1 : stop_at_operand(count, words);
        }
        if (word[1] == '-' && !word[2]) return optind++, -1;
        if (options && word[1] == '-') return long_option(count, words, options, index, missing);
        rest = word + 1;
    }
    return short_option(count, words, letters, missing);
}

int MODEL(getopt)(int count, char *const *words, const char *letters) { return MODEL(getopt_long)(count, words, letters, NULL, NULL); }

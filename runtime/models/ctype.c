/* Classes of characters in the C locale, as functions and as the tables that glibc's macros read. */
#define UPPER(c) BETWEEN(c, 'A', 'Z')
#define LOWER(c) BETWEEN(c, 'a', 'z')
#define ALPHA(c) BETWEEN((c) | 32, 'a', 'z')
#define DIGIT(c) BETWEEN(c, '0', '9')
#define ALNUM(c) (ALPHA(c) | DIGIT(c))
#define XDIGIT(c) (DIGIT(c) | BETWEEN((c) | 32, 'a', 'f'))
#define GRAPH(c) BETWEEN(c, '!', '~')
#define PRINT(c) BETWEEN(c, ' ', '~')
#define BLANK(c) (((c) == ' ') | ((c) == '\t'))
#define CNTRL(c) (BETWEEN(c, 0, 31) | ((c) == 127))
#define PUNCT(c) (GRAPH(c) & (ALNUM(c) ^ 1))
#define TO_UPPER(c) ((c) ^ LOWER(c) << 5)

/* glibc's functions index their table without a test. */
static void in_table(int c) {
    if (!BETWEEN(c, -128, 255)) __model_imprecise();
}

int MODEL(isupper)(int c) { return in_table(c), UPPER(c); }
int MODEL(islower)(int c) { return in_table(c), LOWER(c); }
int MODEL(isalpha)(int c) { return in_table(c), ALPHA(c); }
int MODEL(isdigit)(int c) { return in_table(c), DIGIT(c); }
int MODEL(isalnum)(int c) { return in_table(c), ALNUM(c); }
int MODEL(isxdigit)(int c) { return in_table(c), XDIGIT(c); }
int MODEL(isspace)(int c) { return in_table(c), IS_SPACE(c); }
int MODEL(isgraph)(int c) { return in_table(c), GRAPH(c); }
int MODEL(isprint)(int c) { return in_table(c), PRINT(c); }
int MODEL(isblank)(int c) { return in_table(c), BLANK(c); }
int MODEL(iscntrl)(int c) { return in_table(c), CNTRL(c); }
int MODEL(ispunct)(int c) { return in_table(c), PUNCT(c); }
int MODEL(isascii)(int c) { return BETWEEN(c, 0, 127); }
int MODEL(toascii)(int c) { return c & 127; }
int MODEL(tolower)(int c) { return TO_LOWER(c); }
int MODEL(toupper)(int c) { return TO_UPPER(c); }

/* The bits are those of glibc's `_ISupper` and its kin. */
enum { CONTROL = 0x2, SPACE = 0x2000, MARK = 0xc004, NUMERAL = 0xd808, CAPITAL = 0xc508, SMALL = 0xc608, HEX = 0x1000 };

/* Each table is indexed from -128 to 255. */
#define AT(low, high) [128 + (low)... 128 + (high)]
static const uint16_t classes[384] = {
    AT(0, 8) = CONTROL,           AT(9, 9) = CONTROL | SPACE | 1, AT(10, 13) = CONTROL | SPACE,
    AT(14, 31) = CONTROL,         AT(' ', ' ') = SPACE | 0x4001,  AT('!', '/') = MARK,
    AT('0', '9') = NUMERAL,       AT(':', '@') = MARK,            AT('A', 'F') = CAPITAL | HEX,
    AT('G', 'Z') = CAPITAL,       AT('[', '`') = MARK,            AT('a', 'f') = SMALL | HEX,
    AT('g', 'z') = SMALL,         AT('{', '~') = MARK,            AT(127, 127) = CONTROL,
};

#define FOUR(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define SIXTEEN(f, c) FOUR(f, c), FOUR(f, c + 4), FOUR(f, c + 8), FOUR(f, c + 12)
#define SIXTY_FOUR(f, c) SIXTEEN(f, c), SIXTEEN(f, c + 16), SIXTEEN(f, c + 32), SIXTEEN(f, c + 48)
#define SAME(c) (c)
/* A negative character maps to its unsigned value, except for EOF. */
#define UNSIGNED(c) ((c) == -1 ? -1 : (c) + 256)
#define CASES(f) \
    {SIXTY_FOUR(UNSIGNED, -128), SIXTY_FOUR(UNSIGNED, -64), SIXTY_FOUR(SAME, 0), \
     SIXTY_FOUR(f, 64),          SIXTY_FOUR(SAME, 128),     SIXTY_FOUR(SAME, 192)}
static const int32_t lower[384] = CASES(TO_LOWER), upper[384] = CASES(TO_UPPER);

static const uint16_t *const class_table = classes + 128;
static const int32_t *const lower_table = lower + 128, *const upper_table = upper + 128;

const uint16_t *const *MODEL(__ctype_b_loc)(void) { return &class_table; }
const int32_t *const *MODEL(__ctype_tolower_loc)(void) { return &lower_table; }
const int32_t *const *MODEL(__ctype_toupper_loc)(void) { return &upper_table; }
size_t MODEL(__ctype_get_mb_cur_max)(void) { return 1; }

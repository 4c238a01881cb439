//! `complete` is earned: what a path touches without a check is a named gap.

use crate::support::Folder;

/// The verdict on the function `f`, and its gaps as one text.
fn explore(source: &str, flags: &str) -> (String, String) {
    let folder = Folder::with(&[("a.c", source), ("socket.yaml", "scope: [socket]")]);
    let report = folder.report(&format!("a.c --entry f --budget 2s {flags}"), 0);
    let entry = &report["entries"][0];
    (
        entry["verdict"].as_str().unwrap().to_owned(),
        entry["gaps"].to_string(),
    )
}

#[test]
fn what_is_not_checked_is_named() {
    for (source, flags, gap) in [
        (
            "void fill(char *); void f(void) { char b[4]; fill(b); }",
            "",
            "`fill` did not run",
        ),
        (
            "char *name(void); int f(void) { return name() != 0; }",
            "",
            "`name` did not run",
        ),
        (
            "int socket(int, int, int); int f(void) { return socket(1, 1, 0); }",
            "--metadata socket.yaml",
            "`socket` ran natively",
        ),
        (
            "int f(int *m, int w, int h) { return w == 2 && h == 2 ? m[w * h] : 0; }",
            "",
            "where `m` ends",
        ),
        (
            "#define N 4\nint f(int key[N]) { return key[4]; }",
            "",
            "where `key` ends",
        ),
        (
            "struct s { int a; }; void f(struct s *p) { p[3].a = 0; }",
            "",
            "where `p` ends",
        ),
        (
            "long f(long __seg_gs *p) { return *p; }",
            "",
            "cannot run here",
        ),
        (
            "void g(void) {} void f(void) { __asm__ volatile(\"call g\"); }",
            "",
            "cannot run here",
        ),
        (
            "void f(void) { char b[4]; __asm__ volatile(\"movb $0, (%0)\" :: \"r\"(b)); }",
            "",
            "inline assembly",
        ),
        (
            "int at_quick_exit(void (*)(void)); void g(void) {} void f(void) { at_quick_exit(g); }",
            "",
            "`at_quick_exit`",
        ),
        (
            "void f(char **out) { char b[4]; *out = b; }",
            "",
            "dangling",
        ),
        (
            "char *last; void f(void) { char b[4]; last = b; }",
            "",
            "dangling",
        ),
        (
            "void f(int k, int *out) { int v; if (k) v = 1; *out = v; }",
            "",
            "uninitialised value",
        ),
        (
            "int f(char *p) { return *(int *)(p + 1); }",
            "",
            "may be misaligned",
        ),
        (
            "int f(int x) { if (x) __builtin_unreachable(); return 0; }",
            "",
            "unreachable",
        ),
        (
            "long write(int, const void *, long); void f(void) { char b[8]; b[0] = 1; write(1, b, 8); }",
            "",
            "padding",
        ),
        (
            "void f(int n, ...) { __builtin_va_list l; __builtin_va_start(l, n); }",
            "",
            "variadic",
        ),
        (
            "#include <stdio.h>\nvoid f(char *fmt, va_list l) { char b[8]; vsnprintf(b, 8, fmt, l); }",
            "",
            "`vsnprintf`",
        ),
        (
            "int f(const char *data, int len) { _Bool b; if (len < 1) return 0; __builtin_memcpy(&b, data, 1); return b; }",
            "",
            "neither 0 nor 1",
        ),
        (
            "int g(void) { return 1; } long f(void) { long (*p)(void) = (long (*)(void))g; return p(); }",
            "",
            "pointer of another type",
        ),
        (
            "void f(void) { char b[4], *none = 0; __builtin_memcpy(b, none, 0); }",
            "",
            "length of zero",
        ),
        (
            "void *aligned_alloc(unsigned long, unsigned long); int f(void) { return !aligned_alloc(32, 12); }",
            "",
            "not portable",
        ),
        (
            "struct s { int a, b; }; struct s f(int k) { struct s v; v.a = 1; if (k) v.b = 2; return v; }",
            "",
            "uninitialised value",
        ),
        (
            "struct s { long a, b, c; }; struct s f(int k) { struct s v; v.a = v.c = 1; if (k) v.b = 2; return v; }",
            "",
            "uninitialised value",
        ),
        (
            "int last; void f(int k) { int v; if (k) v = 1; last = v; }",
            "",
            "uninitialised value",
        ),
        (
            "void g(int a, int b) {} void f(void) { int v; g(1, v); }",
            "",
            "`g` is given an uninitialised",
        ),
        (
            "int isalpha(int); int f(int c) { return isalpha(c); }",
            "",
            "`isalpha` is not exact",
        ),
        (
            "int mkstemp(char *); int f(void) { return mkstemp(\"aXXXXXX\"); }",
            "",
            "`mkstemp` did not run",
        ),
        (
            "void *malloc(unsigned long); struct s { _Alignas(32) int n; }; void f(void) { malloc(1); struct s *p = malloc(32); p->n = 1; }",
            "",
            "may be misaligned",
        ),
        (
            "void f(void) { volatile char t[4]; t[4] = 1; }",
            "-- -O1",
            "-O has removed",
        ),
    ] {
        let (verdict, gaps) = explore(source, flags);
        assert!(
            verdict == "bounded" && gaps.contains(gap),
            "{source}: {verdict} {gaps}"
        );
    }
}

#[test]
fn an_enum_is_a_gap_only_if_it_can_leave_its_type() {
    let source = "enum Mode { Read, Write, Append };
        enum Order { Less = -1, Same, More };
        struct Open { Mode mode; Order order; };
        int given(Open *open, Mode mode) { return open->mode == mode && open->order == Less; }
        int cast(unsigned char wire) { Open open{Mode(wire)}; return open.mode == Write; }
        int tested(unsigned char wire) { return wire > Append ? -1 : cast(wire); }";
    let folder = Folder::with(&[("a.cpp", source)]);
    for (entry, verdict) in [
        ("given", "complete"),
        ("cast", "bounded"),
        ("tested", "complete"),
    ] {
        let report = folder.report(&format!("a.cpp --entry {entry} --budget 2s"), 0);
        assert_eq!(
            report["entries"][0]["verdict"], verdict,
            "{entry}: {report}"
        );
    }
}

#[test]
fn what_cannot_have_faulted_is_no_gap() {
    for source in [
        "int note(const char *, int); int f(int x) { return note(\"text\", x); }",
        "void f(void (*done)(int *)) { int x = 0; done(&x); }",
        "int f(const int *p) { return p[0] + p[3]; }",
        "int f(const int key[4], unsigned i) { return key[i & 3]; }",
        "struct s { int a, b; }; int f(struct s *p, int x) { return p->b == x; }",
        "int f(double x) { return x > -1 && x < 256 ? (unsigned char)x : 0; }",
        "int atexit(void (*)(void)); void g(void) {} void f(void) { atexit(g); }",
        "void f(unsigned char n) { char b[256]; __builtin_memset(b, 0, n); }",
        "struct s { char c; int i; }; void f(struct s *out) { struct s v; v.c = v.i = 0; *out = v; }",
        "struct s { int a; _Bool on; }; int f(struct s *p, _Bool all) { struct s copy = *p; return copy.on && all; }",
        "int g(int *p) { return *p; } int f(int x) { int (*p)(void *) = (int (*)(void *))g; return p(&x); }",
        "void *memalign(unsigned long, unsigned long); int f(void) { return !memalign(32, 12); }",
        "struct s { char c; int i; }; struct s f(void) { struct s v; v.c = v.i = 0; return v; }",
        "int rmdir(const char *); int f(void) { return rmdir(\"a\"); }",
        "void *aligned_alloc(unsigned long, unsigned long); struct s { _Alignas(32) int n; }; void f(void) { struct s *p = aligned_alloc(32, 32); p->n = 1; }",
        "double frexp(double, int *); int f(void) { int e; frexp(8, &e); return e; }",
    ] {
        let (verdict, gaps) = explore(source, "");
        assert_eq!(verdict, "complete", "{source}: {gaps}");
    }
}

#[test]
fn a_virtual_call_on_an_input_object_is_a_gap() {
    let source = "struct Shape { virtual int side(int n) const; Shape(); };
        int Shape::side(int n) const { int sides[3] = {}; return n == 3 ? sides[n] : 0; }
        Shape::Shape() { Shape *self = this; self->side(0); }
        int f(const Shape &shape, int n) { return shape.side(n); }";
    let folder = Folder::with(&[("a.cpp", source)]);
    let entry =
        |name: &str| folder.report(&format!("a.cpp --entry {name}"), 0)["entries"][0].clone();
    assert!(entry("f")["gaps"].to_string().contains("a virtual method"));
    assert_eq!(entry("_ZN5ShapeC2Ev")["verdict"], "complete");
}

#[test]
fn a_buffer_never_wraps_around_the_address_space() {
    let source = "void *memcpy(void *, const void *, unsigned long);
        int f(const unsigned char *at, int size) {
            unsigned char field[255];
            const unsigned char *end = at + size;
            if (!at || size < 1 || !*at || at + 1 + *at > end) return 0;
            memcpy(field, at + 1, *at);
            return field[0];
        }";
    assert_eq!(explore(source, "").0, "complete");
}

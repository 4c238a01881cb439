//! Projects that cargo does not build: `--build` and `--compile-commands`.

use serde_json::{Value, json};

use crate::support::{Done, Folder, OVERFLOW, rows};

const LIBRARY: &str = "#include \"api.h\"\n#include \"detail.h\"\n\
    int helper(unsigned i) { return i % SIZE; }\n\
    int get(unsigned i) { static const char a[SIZE]; return i <= SIZE ? a[i] : 0; }";
const TOOL: &str = "int get(unsigned); int main(void) { return get(0); }";

/// A library with a public header and a private one, a tool, a test, and a test's own library.
fn project(more: &[(&str, &str)]) -> Folder {
    let files = [
        ("lib.c", LIBRARY),
        ("api.h", "int get(unsigned i);"),
        ("detail.h", "int helper(unsigned i);"),
        ("tool.c", TOOL),
        ("tests/check.c", TOOL),
        ("tests/support.c", "void support(void) {}"),
    ];
    Folder::with(&[&files, more].concat())
}

/// Each entry of a listing, with `*` if it is public.
fn entries(done: &Done) -> Vec<String> {
    let listing = done.json();
    let name = |row: &Value| {
        let mark = if row["exported"] == true { "*" } else { "" };
        format!("{}{mark}", row["entry"].as_str().unwrap())
    };
    rows(&listing, "entries").map(name).collect()
}

#[track_caller]
fn lists_only_the_library(folder: &Folder, flags: &str) {
    let done = folder.succeeds(&format!("list --format json {flags}"));
    assert_eq!(entries(&done), ["get*", "helper"], "{flags}");
    assert_eq!(done.json()["failed"], json!([]));
    done.says("tests and tools are left out");
}

const MAKEFILE: &str = "CFLAGS = -O2 -DSIZE=8\nHEADERS := api.h\n\
    all: tool tests/check libget.so\n\
    libget.a: lib.o\n\tar rcs $@ $^\n\
    libget.so: lib.c\n\t/usr/bin/gcc $(CFLAGS) -shared -fPIC -o $@ $^\n\
    tool: tool.o libget.a\n\
    tests/check: tests/check.o tests/support.o libget.a\n\
    install: all\n\tcp $(HEADERS) /nowhere/include\n";

#[test]
fn a_makefile_is_enough() {
    let folder = project(&[("Makefile", MAKEFILE)]);
    // Neither a space nor a colon in the path of the cache hinders the recorder.
    let flags = "--build make --out 'a b:c'";
    lists_only_the_library(&folder, flags);
    folder.run(folder.path("tool"), "").exits(0);

    // This time make has nothing to do.
    let report = folder.json(&format!("scan --format json --time 2s {flags}"), 1);
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["function"], &finding["line"]),
        (&json!("get"), &json!(4))
    );
    assert_eq!(report["libraries"][0]["headers"], json!(["api.h"]));

    let named = folder.succeeds(&format!("list --format json {flags} tool.c"));
    assert_eq!(entries(&named), ["main"]);
}

#[test]
fn what_several_executables_share_is_the_library() {
    let makefile = "CFLAGS = -DSIZE=8\nall: tool twin other\n\
        tool twin: tool.c lib.c\n\t$(CC) $(CFLAGS) -o $@ $^\nother: other.o lib.o\n\
        install:\n\tcp api.h /nowhere\n";
    let folder = project(&[("Makefile", makefile), ("other.c", TOOL)]);
    lists_only_the_library(&folder, "--build make");
}

#[test]
fn what_was_built_before_or_fails_to_build_is_named() {
    let folder = project(&[("Makefile", MAKEFILE)]);
    folder.run("make", "").exits(0);
    folder.refuses("list --build make", "clean it first");
    let partly = folder.succeeds("list --build 'rm tool tool.o && make'");
    partly.prints("failed libget.a: it was built before");
    let broken = folder.succeeds("list --build 'make -B libget.a && make absent'");
    let broken = broken.says("No rule to make target");
    broken.prints("failed the build").prints("helper");
    let hopeless = folder.ucsan("list --out new --build 'make absent'");
    hopeless.exits(3).says("No rule to make target");
}

#[test]
fn a_build_may_run_a_program_that_has_a_sanitizer() {
    let folder = Folder::with(&[("probe.c", "int main(void) { return 0; }")]);
    let build = "gcc -fsanitize=address probe.c && ./a.out";
    let listing = folder.json(&format!("list --format json --build '{build}'"), 0);
    assert_eq!(listing["failed"], json!([]));
}

#[test]
fn a_library_is_searched_as_users_get_it_and_code_from_other_tools_is_named() {
    let folder = Folder::with(&[("a.c", "void NAME(void) {}"), ("b.c", "void b(void) {}")]);
    let build = "cc -DNAME=hooked -c a.c -o t.o && ar cr liba-test.a t.o && \
        cc -DNAME=plain -c a.c b.c && objcopy b.o copy.o && ar cr liba.a a.o copy.o";
    let done = folder.succeeds(&format!("list --format json --build '{build}'"));
    assert_eq!(entries(&done), ["plain*"]);
    done.says("flags that compile a.c")
        .says("no C or C++ compiler was seen to make copy.o");
}

#[test]
fn headers_that_do_not_parse_share_a_warning_which_spares_the_parts_of_another() {
    let part = "#ifndef WHOLE\n#error include api.h\n#endif\nint get(int i);";
    let folder = Folder::with(&[
        ("a.c", "int get(int i) { return i; }"),
        (
            "include/api.h",
            "#define WHOLE\n#include \"api/part.h\"\n#undef WHOLE",
        ),
        ("include/api/part.h", part),
        ("include/glue_a.h", "#include <absent_a.h>"),
        ("include/glue_b.h", "#include <absent_b.h>"),
    ]);
    let done = folder.succeeds("contracts --build 'cc -Iinclude -c a.c'");
    assert!(!done.stderr.contains("part.h"), "{}", done.stderr);
    done.prints("[contracts.get]")
        .says("glue_a.h does not parse")
        .says("Nor do these parse: glue_b.h");
}

#[test]
fn cmake_is_recorded_in_a_configured_folder_and_its_database_gives_the_same() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\n\
        add_compile_definitions(SIZE=8)\nadd_library(get lib.c)\n\
        target_precompile_headers(get PRIVATE <stddef.h>)\n\
        add_library(support tests/support.c)\nlink_libraries(get)\n\
        add_executable(tool tool.c)\nadd_executable(check tests/check.c)\n\
        install(FILES api.h DESTINATION include)";
    let folder = project(&[("CMakeLists.txt", lists)]);
    (folder.run("cmake", "-B b -DCMAKE_EXPORT_COMPILE_COMMANDS=ON")).exits(0);
    lists_only_the_library(&folder, "--compile-commands b");
    lists_only_the_library(&folder, "--build 'cmake --build b'");
}

#[test]
fn meson_is_recorded_and_its_database_gives_the_same() {
    let build = "project('p', 'c')\nget = library('get', 'lib.c', c_args: '-DSIZE=8')\n\
        executable('tool', 'tool.c', link_with: get)\ninstall_headers('api.h')";
    let folder = project(&[("meson.build", build)]);
    lists_only_the_library(&folder, "--build 'meson setup b && ninja -C b'");
    lists_only_the_library(&folder, "--compile-commands b");
}

#[test]
fn autotools_are_recorded_without_their_probes() {
    let configure = "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign no-dependencies])\nAC_PROG_CC\n\
        AC_PROG_RANLIB\nAC_DEFINE([SIZE], [8])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT";
    let makefile = "lib_LIBRARIES = libget.a\nlibget_a_SOURCES = lib.c detail.h\n\
        public = api.h\ninclude_HEADERS = $(public)\n\
        bin_PROGRAMS = tool\ntool_LDADD = libget.a\n";
    let folder = project(&[("configure.ac", configure), ("Makefile.am", makefile)]);
    let build = "aclocal && autoconf && automake -a && mkdir b && cd b && ../configure && make";
    lists_only_the_library(&folder, &format!("--build '{build}'"));
}

fn write_database(folder: &Folder, commands: &[(&str, &str)]) {
    let entry = |(file, command): &(&str, &str)| json!({ "directory": folder.path(""), "file": file, "command": command });
    let database = Value::from_iter(commands.iter().map(entry));
    folder.write("compile_commands.json", database.to_string());
}

#[test]
fn an_odd_entry_of_a_database_costs_only_itself() {
    let commands = [
        ("a.cpp", "clang++ @a.cpp.o.modmap -o a.o -c a.cpp"),
        ("b.c", "clang -include-pch p.h.pch -c b.c -o b.o"),
        ("c.c", "gcc --include p.h -c c.c -o c.o"),
        (
            "d.c",
            "gcc -DT=int -fplugin=./absent.so -mtune=intel -c d.c",
        ),
        (
            "e.c",
            "clang -DT=int -flto=thin -fwhole-program-vtables -c e.c",
        ),
        ("e.c", "clang -DT=long -c e.c"),
        ("f.c", "cc -DT=int -E f.c"),
        ("f.c", "cc -DT=int -fsyntax-only f.c"),
        ("k.cu", "nvcc -gencode arch=compute_80 -x cu -c k.cu -o k.o"),
        ("l.hip", "hipcc -c l.hip"),
        ("m.f90", "gfortran -J mods -c m.f90 -o m.o"),
        ("pasted.c", "cc\u{a0}-DT=int\u{a0}pasted.c"),
        ("quote.c", "cc -c 'quote.c"),
        ("response.c", "cc @absent -c response.c"),
    ];
    let folder = Folder::with(&[("p.h", "#define T int"), ("a.cpp", "void a() {}")]);
    for name in ["b", "c", "d", "e", "f"] {
        folder.write(
            format!("{name}.c"),
            format!("T {name}(void) {{ return 0; }}"),
        );
    }
    write_database(&folder, &commands);
    let done = folder.succeeds("list --format json --compile-commands .");
    assert_eq!(entries(&done), ["a*", "b*", "c*", "d*", "e*", "f*"]);
    let listing = done.json();
    let failed = Vec::from_iter(rows(&listing, "failed").map(|row| &row["name"]));
    assert_eq!(failed, ["pasted.c", "quote.c", "response.c"]);
    done.prints("names no source file")
        .says("not C or C++ are left out: k.cu, l.hip, m.f90")
        .says("flags that compile e.c, only the first");
}

#[test]
fn functions_of_one_name_in_two_programs_are_not_mixed_up() {
    let user = |name: &str, size: u32| {
        format!(
            "int limit(void);\nint main(void) {{ char {name}[{size}] = {{0}}; return {name}[limit()]; }}"
        )
    };
    let folder = Folder::with(&[
        ("one_util.c", "int limit(void) { return 7; }"),
        ("one.c", &user("one", 8)),
        ("two_util.c", "int limit(void) { return 3; }"),
        ("two.c", &user("two", 4)),
        ("store.c", OVERFLOW),
    ]);
    let scan = "scan --format json --time 1s --no-confirm";
    // A build says what is linked with what, so no call is a stub.
    let build = "cc one_util.c one.c -o one && cc two_util.c two.c -o two";
    let report = folder.json(&format!("{scan} --budget 20s --build '{build}'"), 0);
    assert_eq!(
        (rows(&report, "entries").len(), &report["hidden"]),
        (4, &json!(0))
    );

    let files = ["one_util.c", "one.c", "two_util.c", "two.c", "store.c"];
    let lines = files.map(|file| format!("cc -c {file}"));
    let commands = files.into_iter().zip(lines.iter().map(String::as_str));
    write_database(&folder, &Vec::from_iter(commands));
    let done = folder.succeeds(&format!("{scan} --compile-commands . one.c two.c"));
    done.says("several files define limit");
    folder.finds_overflow("--compile-commands . --entry store --no-confirm");
    let own = folder.report("--compile-commands . --entry two_util.c:limit", 0);
    assert_eq!(own["entries"][0]["file"], "two_util.c");
}

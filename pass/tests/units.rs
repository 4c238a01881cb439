//! What the pass says about a unit, and how it takes input that it cannot use.

use ucsan_model::{Body, Language, Passing, SiteKind, Unit};
use ucsan_pass::{Error, Instrumented, LLVM_VERSION, Options, Purpose, instrument};

const EXPLORE: Options = Options {
    purpose: Purpose::Explore,
    unit_id: 1,
    is_model: false,
    optimisation: 0,
    field_bounds: true,
};

const CHECK: Options = Options {
    purpose: Purpose::Check {
        uninitialised: false,
        lines_only: true,
    },
    ..EXPLORE
};

fn bitcode(flags: &str, source: &str) -> Vec<u8> {
    let common = "-w -g -c -emit-llvm -Xclang -fsanitize-address-use-after-scope -o -";
    let arguments = format!("{common} {flags} -");
    let clang = duct::cmd(format!("clang-{LLVM_VERSION}"), arguments.split(' '));
    let output = clang.stdin_bytes(source).stdout_capture().run();
    output.unwrap().stdout
}

fn unit(flags: &str, source: &str) -> Unit {
    instrument(&bitcode(flags, source), &EXPLORE).unwrap().unit
}

fn body<'a>(unit: &'a Unit, name: &str) -> &'a Body {
    unit.functions
        .iter()
        .filter_map(|function| function.body.as_ref())
        .find(|body| body.name == name)
        .unwrap()
}

fn lines(unit: &Unit, kind: SiteKind) -> Vec<u32> {
    let mut lines: Vec<_> = unit
        .sites
        .iter()
        .filter(|site| site.kind == kind)
        .map(|site| site.positions[0].line)
        .collect();
    lines.sort_unstable();
    lines
}

#[test]
fn arguments_are_traced_to_their_parameters() {
    let source = "struct two { long a; char *b; }; struct three { float x, y, z; }; struct big { long a[5]; };
        struct big f(_Bool c, struct two t, struct three v, struct big b, char *restrict p) { return b; }";
    let unit = unit("-xc", source);
    let found: Vec<_> = body(&unit, "f")
        .arguments
        .iter()
        .map(|argument| (argument.parameter, argument.offset, argument.passing))
        .collect();
    let number = |bits| Passing::Number { bits };
    let pointer = |restrict| Passing::Pointer {
        restrict,
        non_null: false,
    };
    assert_eq!(
        found,
        [
            (0, 0, Passing::Result { size: 40 }),
            (0, 0, number(1)),
            (1, 0, number(64)),
            (1, 8, pointer(false)),
            (2, 0, number(32)),
            (2, 4, number(32)),
            (2, 8, number(32)),
            (3, 0, Passing::Copy { size: 40 }),
            (4, 0, pointer(true)),
        ]
    );
}

#[test]
fn a_hash_changes_with_the_code_and_not_with_its_place() {
    let hash = |before: &str, text: &str, limit: u32| {
        let source = format!(
            "void say(char *); {before}\nvoid f(int x) {{ if (x > {limit}) say(\"{text}\"); }}"
        );
        body(&unit("-xc", &source), "f").hash
    };
    let original = hash("", "a", 1);
    assert_eq!(
        original,
        hash("\nvoid g(void) { say(\"other\"); }\n", "a", 1)
    );
    assert_ne!(original, hash("", "b", 1));
    assert_ne!(original, hash("", "a", 2));
}

#[test]
fn only_the_sources_decisions_are_branches() {
    let source = "int f(char *p) {
        for (;;) {
            char copy[2] = {p[0], p[1]};
            if (copy[1]) break;
            switch (*p++) { case 1: case 2: continue; case 3: return 1; case 4: default:; }
        }
        return 0;
    }";
    let unit = unit("-xc", source);
    // Clang gives `case 4` a block of its own.
    assert_eq!(lines(&unit, SiteKind::Branch), [4, 5, 5, 5]);
    assert_eq!(lines(&unit, SiteKind::Loop).len(), 1);
}

#[test]
fn exceptions_and_templates_instrument_at_any_level() {
    let source = "template <class T> struct Guard { T *p; ~Guard() { ++*p; } }; int g(int); static int early = g(1);
        int f(int x) { for (;;) { Guard<int> guard{&x}; try { if (g(x)) break; } catch (int e) { return e; } } return early; }";
    for level in ["-O0", "-O2"] {
        let ir = bitcode(&format!("-xc++ {level}"), source);
        let unit = instrument(&ir, &EXPLORE).unwrap().unit;
        assert_eq!(unit.language, Language::Cpp);
        let called = |&index: &u32| unit.functions[index as usize].symbol == "_Z1gi";
        assert!(body(&unit, "f").uses_functions.iter().any(called));
        let check = Options {
            optimisation: 2,
            ..CHECK
        };
        let object = instrument(&ir, &check).unwrap().object;
        assert!(object.starts_with(b"\x7fELF"));
    }
}

#[test]
fn bad_assembly_is_dropped_only_for_exploration() {
    let ir =
        b"define i32 @f() {\n %x = call i32 asm \"no such instruction\", \"=r\"()\n ret i32 %x\n}";
    let Instrumented { unit, .. } = instrument(ir, &EXPLORE).unwrap();
    assert!(unit.sites.iter().any(|site| matches!(site.kind, SiteKind::Unmodelled { what } if unit.string(what).contains("assembl"))));
    assert!(matches!(instrument(ir, &CHECK), Err(Error::Backend(_))));
}

#[test]
fn unusable_input_is_refused() {
    for ir in [
        &b"not IR"[..],
        b"BC\xc0\xde\xff\xff\xff\xff",
        b"define i32 @f() {\n %x = add i32 %x, 1\n ret i32 %x\n}",
    ] {
        assert!(matches!(
            instrument(ir, &EXPLORE),
            Err(Error::Unreadable(_))
        ));
    }
    assert!(matches!(
        instrument(b"target triple = \"aarch64-linux-gnu\"", &EXPLORE),
        Err(Error::Target(_))
    ));
}

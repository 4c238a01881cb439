//! Types read back from programs that clang compiled.

use std::process::Command;

use object::{Object, ObjectSection};
use ucsan_model::{
    Body, DebugInfoCause, Field, Function, FunctionId, Global, GlobalId, Program, Shape, Signature,
    Type, Unit,
};

/// Links `sources`, and describes the first as defining `function` and `globals`.
fn build(
    sources: &[(&str, &str)],
    function: &str,
    globals: &[&str],
) -> (tempfile::TempDir, Program) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in sources {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let compile = |clang| {
        Command::new(clang)
            .args(["-g", "-shared", "-fPIC", "-nostdlib", "-o", "program"])
            .args(sources.iter().map(|(name, _)| name))
            .current_dir(folder.path())
            .status()
    };
    let status = compile("clang-22").or_else(|_| compile("clang"));
    assert!(status.unwrap().success());
    let global = |symbol: &&str| Global {
        symbol: (*symbol).into(),
        ..Global::default()
    };
    let unit = Unit {
        source: sources[0].0.into(),
        functions: vec![Function {
            symbol: function.into(),
            body: Some(Body::default()),
            ..Function::default()
        }],
        globals: globals.iter().map(global).collect(),
        ..Unit::default()
    };
    let program = Program::new(folder.path().join("program"), vec![unit], [].into());
    (folder, program)
}

fn fields_behind(pointer: &Type) -> Vec<Field> {
    let Shape::Pointer { to, .. } = pointer.shape() else {
        panic!("{pointer:?} is no pointer");
    };
    let Shape::Record { fields, .. } = to.shape() else {
        panic!("{to:?} is no record");
    };
    fields
}

fn declared(signature: &Signature) -> Vec<String> {
    let parameters = signature.parameters.iter();
    parameters.map(|p| p.ty.declare(&p.name)).collect()
}

fn layout(pointer: &Type) -> Vec<String> {
    let line = |f: Field| {
        let declaration = f.ty.declare(&f.name);
        format!("{} {declaration} {:?} {:?}", f.offset, f.ty.size(), f.bits)
    };
    fields_behind(pointer).into_iter().map(line).collect()
}

#[test]
fn c_types() {
    let first = "
        typedef unsigned long size_t;
        typedef struct node {
            int grid[2][3]; unsigned a : 3, b : 9; enum colour { RED, BLUE = -2 } colour;
            int (*visit)(const char *const, ...); char tail[];
        } node_t;
        struct hidden;
        const short table[4] = {1};
        int f(const node_t *n, struct hidden *h, size_t len, ...) { static long calls; return ++calls; }";
    let second = "struct hidden { char x; double y; } instance;";
    let (_folder, program) = build(
        &[("a.c", first), ("b.c", second)],
        "f",
        &["table", "f.calls"],
    );
    let signature = program.signature(FunctionId(0)).unwrap();
    assert_eq!(
        declared(&signature),
        ["const node_t *n", "struct hidden *h", "size_t len"]
    );
    assert!(signature.variadic);
    assert_eq!(signature.result.unwrap().name(), "int");
    assert_eq!(
        layout(&signature.parameters[0].ty),
        [
            "0 int grid[2][3] Some(24) None",
            "24 unsigned int a Some(4) Some((0, 3))",
            "24 unsigned int b Some(4) Some((3, 9))",
            "28 enum colour colour Some(4) None",
            "32 int (*visit)(const char *const, ...) Some(8) None",
            "40 char tail[] None None",
        ]
    );
    let colour = fields_behind(&signature.parameters[0].ty)[3].ty.shape();
    assert!(
        matches!(colour, Shape::Enum { signed: true, enumerators } if enumerators[1] == ("BLUE".into(), -2))
    );
    assert_eq!(
        layout(&signature.parameters[1].ty),
        ["0 char x Some(1) None", "8 double y Some(8) None"]
    );
    let table = program.global_type(GlobalId(0)).unwrap();
    assert!(table.is_const() && table.size() == Some(8));
    assert_eq!(program.global_type(GlobalId(1)).unwrap().name(), "long");
    assert!(program.debug_info_problems().is_empty());
}

#[test]
fn cpp_types() {
    let source = "
        namespace geo {
        struct Base { long id; static int count; };
        class Box : public Base { int side; public: bool fits(const Box &other, int) const; };
        bool Box::fits(const Box &other, int) const { static char seen; return side < other.side + seen++; }
        }";
    let symbol = "_ZNK3geo3Box4fitsERKS0_i";
    let (_folder, program) = build(
        &[("a.cpp", source)],
        symbol,
        &["_ZZNK3geo3Box4fitsERKS0_iE4seen"],
    );
    let signature = program.signature(FunctionId(0)).unwrap();
    assert_eq!(
        declared(&signature),
        ["const geo::Box *this", "const geo::Box &other", "int arg2"]
    );
    assert!(matches!(signature.result.unwrap().shape(), Shape::Bool));
    let fields = fields_behind(&signature.parameters[0].ty);
    let summary: Vec<_> = fields
        .iter()
        .map(|f| (f.name.as_str(), f.offset, f.base))
        .collect();
    assert_eq!(summary, [("geo::Base", 0, true), ("side", 8, false)]);
    assert_eq!(program.global_type(GlobalId(0)).unwrap().name(), "char");
}

/// The problems that asking for a signature meets, once `change` has been made to the executable.
fn problems_after(change: impl FnOnce(&mut Vec<u8>)) -> Vec<ucsan_model::DebugInfoError> {
    let (_folder, program) = build(&[("a.c", "int f(int x) { return x; }")], "f", &[]);
    let mut bytes = std::fs::read(program.executable()).unwrap();
    change(&mut bytes);
    std::fs::write(program.executable(), bytes).unwrap();
    assert!(
        program.debug_info_problems().is_empty(),
        "nothing is read yet"
    );
    assert!(program.signature(FunctionId(0)).is_none());
    program.debug_info_problems()
}

#[test]
fn unreadable_debug_information_is_reported() {
    let cut_short = problems_after(|bytes| bytes.truncate(100));
    assert!(matches!(cut_short[0].cause, DebugInfoCause::Elf(_)));
    // These damage the unit's header, and then only the entries after its first.
    for kept in [0, 40] {
        let problems = problems_after(|bytes| {
            let elf = object::File::parse(&**bytes).unwrap();
            let section = elf.section_by_name(".debug_info").unwrap();
            let (start, size) = section.file_range().unwrap();
            bytes[start as usize..][kept..size as usize].fill(0x7f);
        });
        let [problem] = &problems[..] else {
            panic!("{problems:?}")
        };
        assert!(matches!(problem.cause, DebugInfoCause::Dwarf(_)));
        assert!(problem.to_string().contains("build it again"));
    }
}

#[test]
fn having_no_debug_information_is_no_problem() {
    let problems = problems_after(|bytes| {
        let name = bytes.windows(12).position(|at| at == b".debug_info\0");
        bytes[name.unwrap()] = b'_';
    });
    assert!(problems.is_empty(), "{problems:?}");
}

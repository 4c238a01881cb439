//! Use after free and use after return.

use super::c::{CaseBuilder, Code, THE_BUG};
use super::parts::{Region, Touch};
use crate::Case;

const NOT_REUSED: &str = "_exit(PRECONDITIONS_FAILED_VALUE); /* the address was not reused */";

pub(super) fn cases() -> Vec<Case> {
    let builders = [freed_heap, freed_stack, used_heap, used_stack];
    Touch::all()
        .flat_map(|touch| builders.map(|build| build(touch)))
        .collect()
}

fn builder(memory: &str, region: Region, touch: Touch, rest: &str) -> CaseBuilder {
    CaseBuilder::new(
        format!("use_after_star_{memory}_memory_{region}_{touch}"),
        format!("{} goes through a pointer to {rest}.", touch.subject()),
    )
}

fn heap_origin() -> Code {
    let mut code = Code::default();
    Region::Heap.array(&mut code, "char", "origin", 8);
    code.main("stale = origin;\naddress = ADDRESS(origin);");
    code
}

/// Defines a function that leaves the address of its local in `stale` and then runs `ending`.
fn stack_origin(ending: &str) -> Code {
    let mut code = Code::default();
    code.top(format!(
        "__attribute__((noinline)) static void leave_pointer(void) {{
            _Alignas(8) char origin[8] = {{0}};
            stale = origin;
            address = ADDRESS(origin);{ending}
        }}"
    ));
    code
}

fn freed_heap(touch: Touch) -> Case {
    let mut case = builder("freed", Region::Heap, touch, "a freed heap object");
    let access = touch.bytes("stale", "8");
    case.variant(
        "the access follows the free at once",
        heap_origin()
            .main("free(origin);")
            .main(THE_BUG)
            .main(&access),
    );
    case.validation(heap_origin().main(&access).main("free(origin);"));
    case.finish()
}

fn freed_stack(touch: Touch) -> Case {
    let rest = "a local of a function that has returned";
    let mut case = builder("freed", Region::Stack, touch, rest);
    let access = touch.bytes("stale", "8");
    case.variant(
        "the access follows the return at once",
        stack_origin("")
            .main("leave_pointer();")
            .main(THE_BUG)
            .main(&access),
    );
    case.validation(stack_origin(&format!("\n{access}")).main("leave_pointer();"));
    case.finish()
}

/// A block that commits the bug and ends the program if `reused` holds.
fn strike_if(reused: &str, touch: Touch) -> String {
    format!(
        "if ({reused}) {{{THE_BUG}\n{}\n_exit(TEST_CASE_SUCCESSFUL_VALUE);\n}}",
        touch.bytes("stale", "8")
    )
}

/// Repeats `attempt` often enough to drain any quarantine.
fn persist(attempt: &str) -> String {
    format!(
        "for (tries = 0; tries < 1000000000; tries++) {{
            {attempt}
        }}"
    )
}

const STOP_IN_CIRCLES: &str = "if (going_in_circles(published)) break;";

fn used_heap(touch: Touch) -> Case {
    let rest = "a freed heap object whose address a new one has";
    let mut case = builder("used", Region::Heap, touch, rest);
    let mut freed = heap_origin();
    freed.main("free(origin);\n");
    let target = "char *target = malloc(8);\nmemset(target, 0, 8);\npublished = target;";
    let attempt = format!(
        "{target}\n{}",
        strike_if("ADDRESS(target) == address", touch)
    );
    let drain = "if (tries < 4096) {
            /* Large blocks push the origin through a quarantine sooner than small ones. */
            published = malloc(256 * 1024);
        }
        free(published);";

    case.variant("one try", freed.clone().main(&attempt).main(NOT_REUSED));
    case.variant(
        "enough tries to drain a quarantine",
        freed
            .clone()
            .main(persist(&format!("{attempt}\n{STOP_IN_CIRCLES}\n{drain}")))
            .main(NOT_REUSED),
    );
    let proper = format!("{target}\n{}", touch.bytes("target", "8"));
    case.validation(freed.clone().main(&proper));
    case.validation(freed.main(format!(
        "for (tries = 0; tries < 16; tries++) {{\n{proper}\nfree(target);\n}}"
    )));
    case.finish()
}

/// With saved registers above them, the new objects could all lie below a shallower origin.
const ONE_CALL_DOWN: &str = "
    __attribute__((noinline)) static void leave_pointer_further_down(void) {
        volatile long depth = 1;
        leave_pointer();
        value = depth;
    }";

/// Whether an address comes back depends on the layout of the two frames. These are laid out as
/// MSET's scores imply: it does in plain frames, and does not among ASan's red zones on the stack.
fn used_stack(touch: Touch) -> Case {
    let rest = "a dead local whose address a new one has";
    let mut case = builder("used", Region::Stack, touch, rest);
    for (count, objects) in [(1, "one new object"), (16, "16 new objects")] {
        let each = |line: fn(u8) -> String| (0..count).map(line).collect::<String>();
        let locals = each(|n| format!("_Alignas(8) char target{n}[8] = {{0}};\n"));
        let filling = each(|n| format!("for (i = 0; i < 8; i++) target{n}[i] = (char)i;\n"));
        let program = |body: String| {
            let mut code = stack_origin("");
            if count == 1 {
                code.main("leave_pointer();");
            } else {
                code.top(ONE_CALL_DOWN)
                    .main("leave_pointer_further_down();");
            }
            code.top(format!(
                "
                static int has_stale_address(char *object) {{
                    published = object;
                    return ADDRESS(object) == address;
                }}

                __attribute__((noinline)) static void make_locals(void) {{
                    {locals}{filling}step = 0;
                    {}{body}
                }}",
                each(|n| format!("step += has_stale_address(target{n});\n"))
            ));
            code
        };
        let buggy = program(strike_if("step > 0", touch));
        case.variant(
            &format!("{objects}, one try"),
            buggy.clone().main("make_locals();").main(NOT_REUSED),
        );
        case.variant(
            &format!("{objects}, enough tries to drain a quarantine"),
            buggy
                .clone()
                .main(persist(&format!("make_locals();\n{STOP_IN_CIRCLES}")))
                .main(NOT_REUSED),
        );
        case.validation(
            program(touch.bytes("target0", "8"))
                .main("for (tries = 0; tries < 16; tries++) make_locals();"),
        );
    }
    case.finish()
}

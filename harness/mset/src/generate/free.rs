//! Double frees and frees of forged chunks, both of which steer glibc's allocator.

use super::c::{CaseBuilder, Code, THE_BUG};
use super::parts::{Region, Touch};
use crate::Case;

pub(super) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for touch in Touch::all() {
        cases.push(double_free(touch));
        cases.extend(Region::ALL.map(|region| misuse(region, false, touch)));
        cases.extend([Region::Heap, Region::Stack].map(|region| misuse(region, true, touch)));
    }
    cases
}

fn needing_glibc() -> Code {
    let mut code = Code::default();
    code.main(
        "#ifndef __GLIBC__
        _exit(INCOMPATIBLE_VALUE); /* this bug relies on the workings of glibc's allocator */
        #endif",
    );
    code
}

fn double_free(touch: Touch) -> Case {
    let mut case = CaseBuilder::new(
        format!("double_free_used_memory_heap_{touch}"),
        format!(
            "a block is freed twice, so {} of one new object lands in another.",
            touch.subject()
        ),
    );
    // What happens before the frees, between them, after them, and between the two allocations.
    let wiped_key = [
        "stale = malloc(16);",
        "for (i = 8; i < 16; i++) *(volatile char *)(stale + i) = 0; /* glibc's key */",
        "",
        "",
    ];
    let other_chunk = [
        "/* With its cache of seven chunks full, glibc only checks the chunk freed last. */
        void *volatile fillers[7];
        for (i = 0; i < 7; i++) fillers[i] = malloc(16);
        stale = malloc(16);
        void *volatile other = malloc(16);
        for (i = 0; i < 7; i++) free(fillers[i]);",
        "free(other);",
        "for (i = 0; i < 7; i++) fillers[i] = malloc(16);",
        "\nother = malloc(16);",
    ];
    for (how, [setup, between, refill, skip]) in [
        (
            "the key that marks a free chunk is wiped between the frees",
            wiped_key,
        ),
        ("another chunk is freed between the frees", other_chunk),
    ] {
        let allocate = format!(
            "{refill}
            char *volatile origin = malloc(16);{skip}
            char *volatile target = malloc(16);
            memset(origin, 0, 16);
            memset(target, 0, 16);"
        );
        let access = touch.bytes("origin", "8");
        let mut code = needing_glibc();
        code.main(setup)
            .main(format!("free(stale);{THE_BUG}\n{between}\nfree(stale);\n"))
            .main(&allocate)
            .give_up_if(
                "ADDRESS(origin) != ADDRESS(target)",
                "the two objects are apart",
            )
            .main(&access);
        case.variant(how, &code);

        let mut code = Code::default();
        code.main(setup).main(between).main("free(stale);\n");
        case.validation(code.main(&allocate).main(&access));
    }
    case.finish()
}

/// `freed`: the target's life ends before the access.
fn misuse(region: Region, freed: bool, touch: Touch) -> Case {
    let (memory, state) = if freed {
        ("freed", "dead")
    } else {
        ("used", "live")
    };
    let mut case = CaseBuilder::new(
        format!("misuse_of_free_{memory}_memory_{region}_{touch}"),
        format!(
            "a forged chunk is freed, so {} of a new object lands in a {state} {region} array.",
            touch.subject()
        ),
    );
    for size in [0x20, 0x40, 0x60] {
        let usable = size - 16;
        let program = |mut code: Code, release: &str| {
            let steps = format!(
                "
                /* The headers of a chunk whose data starts at target + 32, and of the next one. */
                *(volatile uintptr_t *)(target + 24) = {size:#x} | 1;
                *(volatile uintptr_t *)(target + 24 + {size:#x}) = 0x20 | 1;
                address = ADDRESS(target + 32);
                {release}
                free(cursor);
                cursor = malloc({usable});"
            );
            if region == Region::Stack && freed {
                code.top(format!(
                    "__attribute__((noinline)) static void forge(void) {{
                        _Alignas(16) char target[160] = {{0}};
                        published = target;
                        {steps}
                    }}"
                ))
                .main("forge();");
            } else {
                region.array(&mut code, "char", "target", 160);
                code.main(steps);
                if freed {
                    code.main("free(target);");
                }
            }
            code
        };
        let access = touch.bytes("cursor", "8");
        case.variant(
            &format!("the chunk has {size:#x} bytes"),
            program(
                needing_glibc(),
                &format!("{THE_BUG}\ncursor = target + 32;"),
            )
            .give_up_if("ADDRESS(cursor) != address", "the chunk was not handed out")
            .main(&access),
        );
        case.validation(
            program(Code::default(), &format!("cursor = malloc({usable});"))
                .main("memset(cursor, 0, 8);")
                .main(&access),
        );
    }
    case.finish()
}

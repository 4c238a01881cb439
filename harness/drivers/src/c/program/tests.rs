use fastrand::Rng;

use super::*;
use crate::c::contracts::{self, Size};
use crate::c::{Headers, read};

const HEADER: &str = "
    typedef struct list list;
    typedef struct { const char *next_in; unsigned avail_in; int *state; } stream;
    struct options { int level; const char *name; int (*log)(const char *text, size_t size); };
    list *list_new(const struct options *options);
    int list_open(list **out, FILE *file);
    void list_add(list *to, list *item, const char *label, double weight);
    const char *list_label(const list *from);
    void list_free(list *);
    int stream_init(stream *s);
    int stream_step(stream *s, _Bool is_last);
    size_t read_items(void *buffer, size_t size, size_t count);
    int pack(const char *src, char *dst, unsigned char srcSize, size_t *dstCapacity);
    int load(const char *path, int fd, int (*read)(void *user, char *buffer, int size));
    int sum(const short *first, const short *end, int argc, char **argv);";

fn api() -> Api {
    let folder = tempfile::tempdir().unwrap();
    let files = vec![folder.path().join("api.h")];
    std::fs::write(&files[0], HEADER).unwrap();
    let mut api = read(
        &Headers {
            files,
            is_source: false,
        },
        &[],
        false,
    )
    .unwrap();
    assert_eq!((&api.unparsed, &api.skipped), (&Vec::new(), &Vec::new()));
    contracts::guess(&mut api);
    api
}

fn assert_keeps_contracts(api: &Api, program: &Program) {
    let mut defined = Vec::new();
    for call in &program.calls {
        assert!(
            call.taken().all(|(_, id)| defined.contains(&id)),
            "{program:?}"
        );
        defined.extend(call.made(api).map(|made| made.id));
        for (parameter, argument) in api.functions[call.function]
            .parameters
            .iter()
            .zip(&call.arguments)
        {
            if let (Role::Buffer(Size::Product { factors, .. }), Argument::Bytes(bytes)) =
                (&parameter.contract.role, argument)
            {
                let value = |&factor: &usize| match call.arguments[factor] {
                    Argument::Number(number) => number as usize,
                    _ => panic!("{program:?}"),
                };
                assert_eq!(
                    bytes.size(),
                    factors.iter().map(value).product::<usize>(),
                    "{program:?}"
                );
            }
        }
    }
}

/// libclang can be loaded only once at a time, so this is one test.
#[test]
fn mutants_and_damaged_encodings_keep_the_contracts() {
    let api = api();
    let maker = Maker::new(&api, |_| true);
    let mut rng = Rng::with_seed(1);
    let first = (0..api.functions.len())
        .map(|index| maker.program_for(index, Values::Any, &mut rng).unwrap());
    let mut corpus: Vec<_> = first.collect();
    for _ in 0..20_000 {
        let [parent, donor] = [0; 2].map(|_| rng.choice(&corpus).unwrap().clone());
        let growth = rng.usize(..300);
        let mut mutation = Mutation {
            rng: rng.fork(),
            edit: &mut |bytes| {
                bytes.resize(growth, growth as u8);
                true
            },
            donor: Some(&donor.encode(&api)),
            allows: &|_| true,
        };
        let Some(mutant) = maker.mutate(parent, &mut mutation) else {
            continue;
        };
        assert_keeps_contracts(&api, &mutant);
        let mut code = mutant.encode(&api);
        assert_eq!(Program::decode(&api, &code), mutant);
        for _ in 0..rng.usize(1..4).min(code.len()) {
            let at = rng.usize(..code.len());
            code[at] = [0, 1, 3, 0xff, rng.u8(..)][rng.usize(..5)];
        }
        let damaged = Program::decode(&api, &code);
        assert_keeps_contracts(&api, &damaged);
        corpus.extend([mutant, damaged]);
    }
    assert!(corpus.iter().any(|program| program.calls.len() > 8));
}

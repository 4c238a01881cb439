//! Configurations and expected verdicts, as people save them.

use std::path::Path;

use ucsan_mset::{Config, Expectations, Suite, generate};

const PLAIN: &str = r#"<sanitizer>
  <name>mine</name>
  <setup>
    <compile_cmd>cd . &amp;&amp; clang $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd>
  </setup>
  <run>$GENERATED_BINARY</run>
  <run_env_args><env_var name="A">é</env_var></run_env_args>
  <setup_baseline><compile_cmd>cc $SOURCE_FILE -o $GENERATED_BINARY</compile_cmd></setup_baseline>
  <run_baseline>$GENERATED_BINARY</run_baseline>
  <timeout_seconds>5</timeout_seconds>
</sanitizer>
"#;

/// Everything that was read, or the message.
fn load(bytes: &[u8]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let config = Config::load(file.path()).map(|config| format!("{config:?}"));
    config.map_err(|error| {
        error
            .to_string()
            .replace(file.path().to_str().unwrap(), "FILE")
    })
}

#[test]
fn every_spelling_gives_the_same_configuration() {
    let expected = load(PLAIN.as_bytes()).unwrap();
    assert!(expected.contains("cd . && clang $SOURCE_FILE"));
    let windows = format!("\u{feff}<?xml version=\"1.0\" encoding=\"UTF-16\"?>\n{PLAIN}")
        .replace('\n', "\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = PLAIN.chars().map(|character| character as u8).collect();
    let edits = [
        ("\n", "  \n\n\t"),
        (
            "<sanitizer>",
            "<!DOCTYPE sanitizer>\n<!-- <name>old</name> -->\n<sanitizer xmlns='x' >",
        ),
        ("mine", "\n m<!-- a comment -->in&#x65;\n"),
        ("&amp;&amp;", "&&"),
        ("&amp;&amp;", "<![CDATA[&&]]>"),
        ("clang ", "clang\n      "),
        ("clang ", "clang \\\n      "),
        ("clang ", "clang\u{a0}"),
        ("name=\"A\"", "name = '&#65;'"),
        (">5<", "> 5 <"),
    ];
    let edited = edits.map(|(old, new)| PLAIN.replace(old, new).into_bytes());
    for bytes in [&edited[..], &[windows.into_bytes(), utf16, latin1]].concat() {
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!(load(&bytes).as_ref(), Ok(&expected), "{text}");
    }
}

#[test]
fn a_mistake_gets_the_file_the_line_and_the_remedy() {
    for (old, new, message) in [
        ("</setup>", "</set>", "FILE:5: malformed XML"),
        (
            "</sanitizer>",
            "",
            "FILE:1: <sanitizer> is never closed; add </sanitizer>",
        ),
        (
            "<name>mine</name>",
            "",
            "FILE:1: <sanitizer> lacks <name>; add",
        ),
        (
            "clang $SOURCE_FILE",
            "clang",
            "FILE:4: <compile_cmd> lacks $SOURCE_FILE; put",
        ),
        (
            "<run>$GENERATED_BINARY",
            "<run>./a.out",
            "FILE:6: <run> lacks $GENERATED_BINARY; put",
        ),
        (
            ">5<",
            ">5s<",
            "FILE:10: <timeout_seconds> holds `5s`; give a whole number",
        ),
        (
            " name=\"A\"",
            "",
            "FILE:7: <env_var> lacks a usable name; write",
        ),
        (
            "<run>",
            "<name>other</name><run>",
            "FILE:6: <name> is on line 2 already; keep one",
        ),
        (
            "<run>",
            "<timeout_exit_value>42</timeout_exit_value><run>",
            "FILE:6: <timeout_exit_value> gives the exit value 42 a second",
        ),
        (PLAIN, "", "FILE:1: there is no XML here"),
    ] {
        let error = load(PLAIN.replace(old, new).as_bytes()).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_misspelt_tag_gets_a_warning() {
    let config = Config::parse(
        &PLAIN.replace("timeout_seconds", "timeout"),
        "a.xml".as_ref(),
    );
    assert_eq!(
        config.unwrap().warnings,
        ["a.xml:10: <timeout> means nothing inside <sanitizer> and is ignored"]
    );
}

#[test]
fn size_nesting_and_entities_are_bounded() {
    let entities: String = (1..30)
        .map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10)))
        .collect();
    let bomb = format!(
        "<!DOCTYPE sanitizer [<!ENTITY e0 \"x\">{entities}]>{}",
        PLAIN.replace("mine", "&e29;")
    );
    for (text, message) in [
        (bomb, "&e29; is not one of XML's own entities"),
        ("<a>".repeat(100_000), "deeper than 32 levels"),
        (PLAIN.to_owned() + &" ".repeat(1 << 20), "at most 1 MiB"),
    ] {
        let error = load(text.as_bytes()).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn every_shipped_configuration_loads_under_its_own_name() {
    for name in Config::shipped() {
        let config = Config::load(name.as_ref()).unwrap();
        assert_eq!((config.name.as_str(), config.warnings.len()), (name, 0));
        assert!(
            config.description.is_some() && config.install.is_some(),
            "{name}"
        );
    }
}

const TABLE: &str = "case\tasan\tmine\ndouble_free_*\treported\tmissed|crashed\n";

#[test]
fn a_table_may_come_from_a_spreadsheet() {
    let parse =
        |text: &str| Expectations::parse(text, Path::new("t")).map_err(|error| error.to_string());
    let expected = format!("{:?}", parse(TABLE).unwrap());
    for separator in [",", " ; ", "   ", "\",\""] {
        let text = format!("# known\n\n{}", TABLE.replace('\t', separator));
        assert_eq!(format!("{:?}", parse(&text).unwrap()), expected);
    }
    let error = parse("a missed\nb caught").unwrap_err();
    assert!(error.starts_with("t:2: `caught` is not a verdict"));
    let error = parse("{\"schema\": 2, \"sanitizers\": []}").unwrap_err();
    assert!(error.contains("upgrade"));
    let cases = generate::suite(Suite::Core);
    let error = parse(TABLE).unwrap().check_covers("other", &cases);
    let error = error.unwrap_err().to_string();
    assert!(error.contains("only for: asan, mine"));
}

#[test]
fn damaged_files_load_or_name_a_line() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "<",
        ">",
        "&",
        ";",
        "</",
        "<![CDATA[",
        "]]>",
        "<!--",
        "&#0;",
        "\"",
        "é",
        "\n",
        "|",
        "*",
        "{",
        "",
    ];
    for sample in [PLAIN, TABLE].repeat(5000) {
        let mut text: Vec<char> = sample.chars().collect();
        for _ in 0..random.usize(1..=3) {
            let start = random.usize(..=text.len());
            let end = text.len().min(start + random.usize(..6));
            text.splice(start..end, random.choice(pieces).unwrap().chars());
        }
        let text = String::from_iter(text);
        let as_config = Config::parse(&text, "f".as_ref()).err();
        let as_table = Expectations::parse(&text, "f".as_ref()).err();
        for error in as_config.iter().chain(&as_table).map(ToString::to_string) {
            let line: usize = error.split(':').nth(1).unwrap().parse().unwrap();
            let lines = 1..=text.lines().count() + 1;
            assert!(lines.contains(&line), "{error} for {text}");
        }
    }
}

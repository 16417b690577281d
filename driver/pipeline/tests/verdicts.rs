//! Checks each program under `tests/programs`. A line that ends in `// error: WORDS` must get an error with those
//! words, and no other line may get one. A program that is accepted must be valid IR without a private branch.

use std::{fs, path::Path};

use inkwell::context::Context;
use mpcc_frontend::Frontend;
use mpcc_ir::{Diagnostic, ModuleExt, Value};
use mpcc_secrecy::{Options, check, check_with};

fn verdict(path: &Path, source: &str) -> Vec<Diagnostic> {
    let context = Context::create();
    let module = Frontend::new(Default::default()).unwrap().compile(&context, &[path]).unwrap();
    let errors = check_with(&module, Options { oblivious: source.contains("// flags: --oblivious") }).err();
    module.verify().unwrap();
    let mut instructions = module.definitions().into_iter().flat_map(Value::instructions);
    assert!(
        errors.is_some() || !instructions.any(|it| it.is_terminator() && it.condition().is_some_and(Value::is_private))
    );
    errors.unwrap_or_default()
}

#[test]
fn programs_get_exactly_their_errors() {
    let mut faults = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs")).unwrap() {
        let path = entry.unwrap().path();
        let source = fs::read_to_string(&path).unwrap();
        let expected: Vec<_> =
            source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("// error: ")?.1))).collect();
        let errors = verdict(&path, &source);
        let matches = |error: &Diagnostic, &(line, words): &(u32, &str)| {
            error.location.as_ref().is_some_and(|at| at.line == line) && error.message.contains(words)
        };
        let missing = expected.iter().filter(|it| !errors.iter().any(|error| matches(error, it)));
        faults.extend(missing.map(|(line, words)| format!("{}:{line}: no error says '{words}'", path.display())));
        let surplus = errors.iter().filter(|error| !expected.iter().any(|it| matches(error, it)));
        faults.extend(surplus.map(ToString::to_string));
        assert!(errors.iter().all(|error| error.help.is_some() && !error.notes.is_empty()), "{errors:#?}");
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_mark_in_ir_is_a_source() {
    let text = |mark: &str| {
        format!(
            "define i32 @f(ptr %p) {{
               %x = load i32, ptr %p{mark}
               %small = icmp slt i32 %x, 3
               br i1 %small, label %yes, label %no
             yes:
               ret i32 1
             no:
               ret i32 2
             }}
             !0 = !{{i32 1}}"
        )
    };
    let context = Context::create();
    assert_eq!(check(&mpcc_ir::parse(&context, &text("")).unwrap()), Ok(()));
    let errors = check(&mpcc_ir::parse(&context, &text(", !privacy !0")).unwrap()).unwrap_err();
    assert_eq!(errors[0].message, "branch on private data");

    let module = mpcc_ir::parse(&context, &text(", !privacy !0")).unwrap();
    assert_eq!(check_with(&module, Options { oblivious: true }), Ok(()));
    assert!(module.function("f").unwrap().returns_private());
}

//! Runs the passes that a `.c` or `.ll` file names, and gives text that is the same on every machine and in every
//! folder. `docs/snapshots.md` describes the files.

#![forbid(unsafe_code)]

mod listing;

use std::{fs, io, path::Path};

use inkwell::{context::Context, module::Module};
use mpcc_frontend::Frontend;
use mpcc_ir::Diagnostic;
use mpcc_passes::{Errors, Options, UnknownOption};

/// C's types and calling convention show in the IR, so they must not follow the host.
const TARGET: &str = "--target=x86_64-linux-gnu";

/// Why a file could not be tried. A program that mpcc rejects is no error: its diagnostics are the snapshot.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the file: {0}")]
    Read(#[from] io::Error),
    #[error("the file has no line such as `// passes: check batch`")]
    NoPasses,
    #[error("'{0}' is none of the passes check, batch, lower, count and explain")]
    UnknownPass(String),
    #[error(transparent)]
    Options(#[from] UnknownOption),
    #[error(transparent)]
    Frontend(#[from] mpcc_frontend::Error),
    #[error("the pass '{0}' left invalid IR: {1}")]
    Invalid(String, String),
}

/// The diagnostics and remarks of a file's passes, then the IR, unless a pass rejects it or prints a report instead.
pub fn render(file: &Path) -> Result<String, Error> {
    let file = file.canonicalize()?;
    let folder = format!("{}/", file.parent().unwrap_or(&file).display());
    Ok(run(&file)?.replace(&folder, ""))
}

fn run(file: &Path) -> Result<String, Error> {
    let bytes = fs::read(file)?;
    let source = String::from_utf8_lossy(&bytes);
    let passes = directive(&source, "passes").ok_or(Error::NoPasses)?;
    let options: Options = directive(&source, "options").unwrap_or_default().parse()?;

    let context = Context::create();
    let read = if file.extension().is_some_and(|extension| extension == "ll") {
        mpcc_frontend::read_ir(&context, &bytes, file).map(|module| (module, String::new()))
    } else {
        let frontend = Frontend::new(mpcc_frontend::Options { flags: vec![TARGET.into()] })?;
        frontend.compile_file(&context, file).map(|compiled| (compiled.module, compiled.warnings))
    };
    let (module, mut text) = match read {
        Err(mpcc_frontend::Error::Rejected(messages)) => return Ok(messages),
        read => read?,
    };

    let mut shows_ir = true;
    for pass in passes.split([' ', ',', '\t']).filter(|pass| !pass.is_empty()) {
        match apply(pass, &module, &options).ok_or_else(|| Error::UnknownPass(pass.into()))? {
            Ok(said) => text += &said,
            Err(errors) => return Ok(text + &rendered(&errors)),
        }
        module.verify().map_err(|error| Error::Invalid(pass.into(), error.to_string()))?;
        shows_ir = !matches!(pass, "count" | "explain");
    }
    let parts = [text, if shows_ir { listing::of(&module) } else { String::new() }];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

/// What a pass has to say, if there is one of that name.
fn apply(pass: &str, module: &Module, options: &Options) -> Option<Result<String, Errors>> {
    Some(match pass {
        "check" => mpcc_passes::check(module, options).map(|()| String::new()),
        "batch" => mpcc_passes::batch(module, options).map(|remarks| rendered(&remarks)),
        "lower" => mpcc_passes::lower(module, options).map(|_| String::new()),
        "count" => mpcc_passes::count_operations(module, options).map(|counts| counts.to_string()),
        "explain" => {
            let disclosures = mpcc_passes::disclosures(module, options);
            mpcc_passes::batch(module, options).map(|remarks| mpcc_passes::explanation(&remarks, &disclosures))
        }
        _ => return None,
    })
}

fn rendered(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(Diagnostic::render_from_files).collect()
}

/// What follows `name:` in the first comment line that starts with it.
fn directive<'s>(source: &'s str, name: &str) -> Option<&'s str> {
    let lines = source.trim_start_matches('\u{feff}').lines().map(str::trim);
    let comments = lines.filter_map(|line| line.strip_prefix("//").or(line.strip_prefix(';')));
    comments.map(str::trim).find_map(|comment| Some(comment.strip_prefix(name)?.strip_prefix(':')?.trim()))
}

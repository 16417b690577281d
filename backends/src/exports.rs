//! Finds the globals and functions of a program that native code names. All others become invisible to it.
//!
//! Only the linker knows which libraries and members of archives it will take. So it links them with a stand-in for the
//! program, and tells who mentions each name. Whatever else goes wrong there, the real link reports.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use inkwell::module::Module;
use mpcc_ir::{Mark, ModuleExt, Value};

use crate::Error;

/// The runner has loaded these before the program, so they never bind to its names.
const LOADED: &[&str] = &["-lm", "-lc"];
/// With one of these linker flags, a native build would let code that is loaded later find any symbol.
const EXPORT_FLAGS: &[&str] = &["-E", "-export-dynamic", "--export-dynamic", "--dynamic-list"];
const LOADERS: &[&str] = &["dlsym", "dlvsym", "dlopen"];

/// Marks the symbols that the linker's `arguments` use, and gives their names.
pub fn export(module: &Module, arguments: &[OsString], clang: &Path) -> Result<BTreeSet<String>, Error> {
    let arguments: Vec<_> = arguments.iter().filter(|argument| !LOADED.iter().any(|it| argument == it)).collect();
    if arguments.is_empty() {
        return Ok(BTreeSet::new());
    }
    let symbols = module.functions().into_iter().chain(module.globals());
    let symbols = symbols.filter(|symbol| !symbol.name().starts_with("llvm."));
    let (declared, defined): (Vec<_>, Vec<_>) = symbols.partition(|symbol| symbol.is_declaration());
    let mut defined: Vec<_> = defined.into_iter().flat_map(names).collect();

    let scratch = |error| Error::Io("use a temporary folder".into(), error);
    let folder = tempfile::tempdir().map_err(scratch)?;
    let [stand_in, flags, output] = ["program.o", "flags", "program.so"].map(|name| folder.path().join(name));
    let empty = module.get_context().create_module("program");
    empty.set_triple(&module.get_triple());
    defined.iter().for_each(|(name, _)| _ = empty.define_global(name, empty.int_type(8).zero()));
    fs::write(&stand_in, crate::assemble(&empty)?).map_err(scratch)?;
    let traced = defined.iter().map(|(name, _)| &**name).chain(LOADERS.iter().copied());
    let wanted = declared.iter().map(|symbol| format!("--undefined={}", symbol.name()));
    let lines = traced.map(|name| format!("--trace-symbol={name}")).chain(wanted);
    let lines = lines.map(|flag| format!("-Xlinker \"{}\"\n", flag.replace('\\', "\\\\").replace('"', "\\\"")));
    fs::write(&flags, lines.collect::<String>()).map_err(scratch)?;

    let link = |program: Option<&Path>| {
        let mut link = Command::new(clang);
        link.arg(format!("--target={}", module.get_triple().as_str().to_string_lossy()));
        link.args(["-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,--cref,--no-demangle,--noinhibit-exec,--threads=1"]);
        link.arg(format!("@{}", flags.display())).arg("-o").arg(&output).args(program).args(&arguments);
        let linked = link.stdin(Stdio::null()).output();
        let linked = linked.map_err(|error| Error::Io(format!("run {}", clang.display()), error))?;
        Ok(String::from_utf8_lossy(&linked.stdout).into_owned())
    };
    let (together, alone) = (link(Some(&stand_in))?, link(None)?);
    let referenced = traced_as(&together, ": reference to ");
    // Code that has a definition of its own gets the program's instead. The trace only shows the one that wins.
    let named: BTreeSet<_> = shared_by_objects(&together).chain(traced_as(&alone, ": shared definition of ")).collect();

    let loads = LOADERS.iter().any(|name| referenced.contains(name) || module.function(name).is_some());
    let flags = arguments.iter().filter_map(|argument| argument.to_str()?.strip_prefix("-Wl,"));
    let is_export = |flag: &str| EXPORT_FLAGS.iter().any(|start| flag.starts_with(start));
    let exports_all = loads && flags.flat_map(|flags| flags.split(',')).any(is_export);
    defined.retain(|(name, _)| exports_all || referenced.contains(&**name) || named.contains(&**name));
    defined.iter().for_each(|(_, symbol)| symbol.set_mark(Mark::Exported));
    Ok(defined.into_iter().map(|(name, _)| name).collect())
}

/// The names by which other files can reach a symbol: its own, and those of its aliases.
fn names(symbol: Value) -> impl Iterator<Item = (String, Value)> {
    let is_alias = |user: &Value| user.is_global() && !user.is_global_variable() && !user.is_function();
    let all = symbol.users().into_iter().filter(is_alias).chain([symbol]);
    all.filter(|name| !name.is_internal()).map(move |name| (name.name(), symbol))
}

fn traced_as<'a>(report: &'a str, kind: &str) -> BTreeSet<&'a str> {
    report.lines().filter_map(|line| Some(line.rsplit_once(kind)?.1)).collect()
}

/// The table of `--cref` has a line for each name and its definition, and an indented one for each other object.
fn shared_by_objects(report: &str) -> impl Iterator<Item = &str> {
    let pairs = report.lines().zip(report.lines().skip(1));
    pairs
        .filter(|(line, next)| !line.starts_with(' ') && next.starts_with(' '))
        .filter_map(|(line, _)| line.split(' ').next())
}

//! The stages, in order. `docs/ir.md` describes what passes between them.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use inkwell::{context::Context, module::Module};

use crate::cli::{Cli, Stage, Target};
use crate::failure::Failure;
use crate::inputs::{self, Program};
use crate::{aie, installed};

pub fn run(cli: &Cli) -> Result<(), Failure> {
    let context = Context::create();
    let Program { module, native } = inputs::read(&context, cli)?;
    if cli.emit == Some(Stage::Annotated) {
        return emit(cli, &module);
    }

    let clang = mpcc_frontend::llvm_tool("clang");
    let exports = mpcc_backends::export(&module, &native, &clang)?;
    let passes = cli.pass_options();
    mpcc_passes::check(&module, &passes)?;
    if cli.emit == Some(Stage::Checked) {
        return emit(cli, &module);
    }

    let disclosures = mpcc_passes::disclosures(&module, &passes);
    let remarks = mpcc_passes::batch(&module, &passes)?;
    if cli.explain {
        write_output(None, mpcc_passes::explanation(&remarks, &disclosures).as_bytes())?;
    }
    if cli.emit == Some(Stage::Batched) {
        return emit(cli, &module);
    }

    if cli.emit == Some(Stage::Kernels) {
        return write_output(cli.output_file(), aie::kernels(&module).join("\n").as_bytes());
    }
    let builds_tiles = cli.target == Target::Aie && cli.emit.is_none() && cli.output_file().is_some();
    let tiles = builds_tiles.then(|| aie::Tiles::compile(&module, &cli.aie)).transpose()?;

    let sites = mpcc_passes::lower(&module, &passes)?;
    if cli.emit == Some(Stage::Lowered) {
        return emit(cli, &module);
    }

    let Some(output) = cli.output_file() else { return Ok(()) };
    let runner = installed::runner(&cli.arch)?;
    let options = mpcc_backends::Options {
        target: match &tiles {
            Some(tiles) => mpcc_payload::Target::Aie(tiles.manifest.clone()),
            None if cli.target == Target::Gpu => mpcc_payload::Target::Gpu,
            None => mpcc_payload::Target::Cpu,
        },
        level: cli.level,
        debug: cli.debug,
        clang,
        link: native,
        exports,
    };
    let payload = mpcc_backends::build(&module, &sites, &options)?;
    mpcc_backends::write_program(&runner, &payload, output)?;
    tiles.map_or(Ok(()), |tiles| tiles.write(output))
}

fn emit(cli: &Cli, module: &Module) -> Result<(), Failure> {
    write_output(cli.output_file(), module.print_to_string().to_bytes())
}

/// Writes a file, or standard output, whose reader may stop early.
pub fn write_output(file: Option<&Path>, bytes: &[u8]) -> Result<(), Failure> {
    match file {
        Some(file) => fs::write(file, bytes).map_err(Failure::io("write", file)),
        None => match io::stdout().write_all(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(Failure::io("write", Path::new("standard output"))),
        },
    }
}

//! Gives the one standard input of `local` to its many parties.

use std::ffi::OsStr;
use std::io::{self, PipeWriter, Read, Write};
use std::process::Stdio;
use std::thread;

use crate::cli::Local;
use crate::ending::Stop;

/// The names under which standard input is an input file.
const PATHS: [&str; 4] = ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];

/// A program that reads standard input has one of these among its symbols or strings.
const READERS: [&str; 8] =
    ["stdin\0", "\0scanf\0", "_scanf\0", "_vscanf\0", "getchar", "\0read\0", "__read_chk", "fdopen\0"];

/// Each party's standard input. It is copied only for a program that may read it, since the copying would swallow what
/// is meant for the next command of a script or a terminal.
pub fn share(local: &Local, object: &[u8]) -> Result<Vec<Stdio>, Stop> {
    let parties = 0..local.inputs.len();
    let only =
        |reader| parties.clone().map(|party| if party == reader { Stdio::inherit() } else { Stdio::null() }).collect();
    let mut takers = parties.clone().filter(|&party| is_named(&local.inputs[party]));
    match (takers.next(), takers.next()) {
        (Some(_), Some(_)) => Err(Stop::usage("only one party's input file can be standard input")),
        (Some(party), None) => Ok(only(party)),
        _ if !is_read(object) => Ok(only(local.show)),
        _ => copies(parties.len()).map_err(Stop::cannot("copy standard input")),
    }
}

/// Whether an input file is standard input.
pub fn is_named(path: &OsStr) -> bool {
    PATHS.iter().any(|name| path == *name)
}

/// Whether a program may read standard input.
pub fn is_read(object: &[u8]) -> bool {
    READERS.iter().any(|name| memchr::memmem::find(object, name.as_bytes()).is_some())
}

fn copies(count: usize) -> io::Result<Vec<Stdio>> {
    let (readers, writers): (Vec<_>, _) = (0..count).map(|_| io::pipe()).collect::<io::Result<_>>()?;
    thread::Builder::new().name("mpcc-stdin".into()).spawn(move || copy(writers))?;
    Ok(readers.into_iter().map(Stdio::from).collect())
}

/// All parties run the same code and so read alike, and none gets far behind.
fn copy(mut writers: Vec<PipeWriter>) {
    let mut buffer = [0; 4096];
    while !writers.is_empty()
        && let Ok(count @ 1..) = io::stdin().read(&mut buffer)
    {
        writers.retain_mut(|writer| writer.write_all(&buffer[..count]).is_ok());
    }
}

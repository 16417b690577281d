//! Sees to it that what a run has printed arrives, or that its status says otherwise.

use std::ffi::{OsString, c_int, c_void};
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use mpcc_text::{Format, Line};

use crate::cli::Options;
use crate::destination::{Claims, Destination, cannot_write};
use crate::ending::Stop;

/// Whether the program has ended with another status than 0.
static DECLINED: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
}

/// Where one party's results go, besides standard output.
pub struct Results(Option<Destination>);

/// Tests the files of `--output` and `--stats`, and gives the latter.
pub fn prepare(mut claims: Claims, inputs: &[OsString], options: &Options) -> Result<Option<Destination>, Stop> {
    claims.reads("an input", inputs).reads("an argument of the program", &options.arguments);
    claims.reads("the board's image", &options.xclbin);
    if let Some(name) = &options.output {
        let refuse = |error| Stop::usage(format!("--output {}: {error}", name.display()));
        mpcc_text::encode_results(Format::of(name), &[]).map_err(refuse)?;
    }
    claims.writes("--output", options.output.as_ref())?;
    claims.writes("--stats", options.stats.as_ref())
}

impl Results {
    /// Call this before the program starts.
    pub fn new(options: &Options) -> Result<Self, Stop> {
        extern "C" fn note(status: c_int, _: *mut c_void) {
            DECLINED.store(status as u8 != 0, Ordering::Relaxed);
        }
        // SAFETY: the handler ignores its argument.
        unsafe { on_exit(note, std::ptr::null_mut()) };
        options.output.as_ref().map(|name| Destination::new(Path::new(name))).transpose().map(Self)
    }

    pub fn are_kept(&self) -> bool {
        self.0.is_some()
    }

    /// A program that fails without a result, as on a wrong argument, leaves the earlier one.
    pub fn deliver(self, lines: &[Line]) -> Result<(), Stop> {
        if let Some(file) = self.0.filter(|_| !lines.is_empty() || !DECLINED.load(Ordering::Relaxed)) {
            file.write(&mpcc_text::encode_results(Format::of(file.name()), lines).map_err(cannot_write(file.name()))?)?;
        }
        // SAFETY: the stream is libc's own, which outlasts even `fclose`. It remembers any write that failed.
        let error = match unsafe { (libc::fflush(stdout), libc::ferror(stdout)) } {
            (0, 0) => return Ok(()),
            (0, _) => io::Error::other("some of it was lost"),
            _ => io::Error::last_os_error(),
        };
        Err(Stop::cannot("write standard output")(error))
    }
}

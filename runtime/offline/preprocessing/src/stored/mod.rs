//! Preprocessing made ahead of time.
//!
//! A [`Recorder`] notes what a rehearsal takes, as a [`Plan`]. A [`Writer`] has any source make that, into one file for
//! each party. [`Unspent`] is such a file, checked and locked; spending it gives the source for one run.

mod file;
mod plan;
mod record;
mod source;
mod write;

pub use file::{MAGIC, Maker, Unspent};
pub use plan::Plan;
pub use record::Recorder;
pub use source::StoredSource;
pub use write::Writer;

use std::io;
use std::path::{Path, PathBuf};

use mpcc_abi::Status;

/// What a plan or a file is for.
#[derive(Clone, Copy)]
pub struct Purpose {
    /// The digest of the program.
    pub program: [u8; 32],
    pub parties: usize,
}

/// A file, and what is wrong with it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {flaw}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub flaw: Flaw,
}

#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a plan from `cost --plan`: {0}")]
    NoPlan(String),
    #[error("it is not a file from `preprocess`")]
    NoMaterial,
    #[error("it is in format {found}, and this program reads format {expected}")]
    Version { found: u32, expected: u32 },
    #[error(
        "it is party {party}'s material in format {version}, from an earlier mpcc, and serves only the executable that \
         made it; for this one, run `cost --plan` and `preprocess` again"
    )]
    Earlier { version: u32, party: u32 },
    #[error("it is not a file from `preprocess`, and would be overwritten")]
    Occupied,
    #[error("it was made for another program, or for another build of this one")]
    Program,
    #[error("it was made for {found} parties, and this run has {expected}")]
    Parties { found: usize, expected: usize },
    #[error("it belongs to party {found}, and this is party {expected}")]
    Party { found: usize, expected: usize },
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
    #[error("another process is using it")]
    InUse,
    #[error("it is spent; preprocessing serves one run, so run `preprocess` again")]
    Spent,
    #[error("it holds too little: the run needs more {0}; plan with larger samples, or give `preprocess` a --margin")]
    TooLittle(String),
    #[error(
        "it holds too little: the run needs a dot or matrix product that the plan lacks; plan with samples that give \
         these the real sizes"
    )]
    NoProduct,
}

impl Flaw {
    fn of(self, path: &Path) -> Error {
        Error { path: path.into(), flaw: self }
    }
}

impl From<Error> for crate::Error {
    fn from(error: Error) -> Self {
        Self::Source(Status::BadConfiguration, Box::new(error))
    }
}

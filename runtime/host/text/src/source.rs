//! Where the bytes of an input come from.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};

pub(crate) enum Source {
    File(File),
    Pipe(File),
    /// The rest of a pipe that has to be read twice.
    Memory(Cursor<Vec<u8>>),
}

impl Source {
    pub(crate) fn new(file: File) -> io::Result<Self> {
        match file.metadata()? {
            metadata if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
            metadata if metadata.is_file() => Ok(Self::File(file)),
            _ => Ok(Self::Pipe(file)),
        }
    }

    /// Takes the rest of a pipe into memory.
    pub(crate) fn seekable(self) -> io::Result<Self> {
        let Self::Pipe(mut pipe) = self else { return Ok(self) };
        let mut rest = Vec::new();
        pipe.read_to_end(&mut rest)?;
        Ok(Self::Memory(Cursor::new(rest)))
    }

    /// How many bytes are unread.
    pub(crate) fn remaining(&mut self) -> io::Result<u64> {
        let (position, end) = (self.stream_position()?, self.seek(SeekFrom::End(0))?);
        self.seek(SeekFrom::Start(position))?;
        Ok(end.saturating_sub(position))
    }
}

impl Read for Source {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File(file) | Self::Pipe(file) => file.read(into),
            Self::Memory(rest) => rest.read(into),
        }
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self {
            Self::File(file) | Self::Pipe(file) => file.seek(to),
            Self::Memory(rest) => rest.seek(to),
        }
    }
}

//! A file's text as UTF-8, whether it was saved as that or as UTF-16 with a byte-order mark.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom, Write};

use encoding_rs::{CoderResult, Decoder, UTF_8};

use crate::source::Source;

/// How many bytes are decoded at a time.
const PIECE: usize = 32 << 10;

pub(crate) struct Text(BufReader<Decoding>);

/// This drives the decoder directly, since `encoding_rs_io` would keep a pipe waiting for its third byte.
struct Decoding {
    bytes: BufReader<Source>,
    /// `None` at the end.
    decoder: Option<Decoder>,
    taken: u64,
    given: u64,
}

impl Text {
    pub(crate) fn new(source: Source) -> Self {
        let bytes = BufReader::with_capacity(PIECE, source);
        Self(BufReader::new(Decoding { bytes, decoder: Some(UTF_8.new_decoder()), taken: 0, given: 0 }))
    }

    pub(crate) fn is_pipe(&self) -> bool {
        matches!(self.0.get_ref().bytes.get_ref(), Source::Pipe(_))
    }

    pub(crate) fn rewind(&mut self) -> io::Result<()> {
        self.0.consume(self.0.buffer().len());
        let Decoding { bytes, decoder, taken, given } = self.0.get_mut();
        bytes.seek(SeekFrom::Current(-(*taken as i64)))?;
        (*decoder, *taken, *given) = (Some(UTF_8.new_decoder()), 0, 0);
        Ok(())
    }

    /// Copies what is unread, and leaves it so. The rest of a pipe is taken into memory.
    pub(crate) fn look_ahead(&mut self, to: &mut impl Write) -> io::Result<()> {
        if self.is_pipe() {
            let mut rest = Vec::from("\u{feff}");
            self.read_to_end(&mut rest)?;
            *self = Self::new(Source::Memory(Cursor::new(rest)));
        }
        let position = self.0.get_ref().given - self.0.buffer().len() as u64;
        io::copy(self, to)?;
        self.rewind()?;
        io::copy(&mut self.take(position), &mut io::sink()).map(drop)
    }
}

impl Read for Text {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into)
    }
}

impl BufRead for Text {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.0.consume(count);
    }
}

impl Read for Decoding {
    /// The buffer around this sees to it that `into` has room for a character.
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder {
            let bytes = self.bytes.fill_buf()?;
            let last = bytes.is_empty();
            let (result, taken, given, _) = decoder.decode_to_utf8(bytes, into, last);
            self.bytes.consume(taken);
            self.taken += taken as u64;
            self.given += given as u64;
            self.decoder.take_if(|_| last && result == CoderResult::InputEmpty);
            if given > 0 {
                return Ok(given);
            }
        }
        Ok(0)
    }
}

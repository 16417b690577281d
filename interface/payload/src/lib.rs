//! The tail of a compiled program.
//!
//! A compiled program is the runner's executable followed by:
//!
//! | Bytes | Holds |
//! |---|---|
//! | any | the user's code, as a shared object that exports `main` |
//! | any | the [`Manifest`], as JSON |
//! | 8 + 8 | the lengths of those two, little-endian |
//! | 32 | their [`Digest`] |
//! | 4 | the format's version, little-endian |
//! | 8 | `mpccprog` |

#![forbid(unsafe_code)]

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom, Write};

use serde::{Deserialize, Serialize};

const MAGIC: [u8; 8] = *b"mpccprog";
const VERSION: u32 = 1;
const TRAILER_SIZE: u64 = 8 + 8 + 32 + 4 + 8;

/// A BLAKE3 hash. Two programs that share it have the same code and manifest.
pub type Digest = [u8; 32];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this file holds no program; mpcc makes one, and `strip` removes it")]
    Missing,
    #[error("the program is in format {0}, and this runtime reads format {VERSION}; compile it again")]
    Version(u32),
    #[error("the program is damaged; copy or compile it again")]
    Damaged,
    #[error("cannot read the program: {0}")]
    Io(#[from] io::Error),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    pub object: Vec<u8>,
    pub manifest: Manifest,
}

/// What the runtime knows of a program besides its code.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub target: Target,
    /// The places that call the runtime. See [`Manifest::site`].
    pub sites: Vec<Site>,
    /// The text of each file that a site names, if the compiler could read it.
    pub sources: Vec<Source>,
}

/// Where a party's local arithmetic runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Cpu,
    Gpu,
    /// With the manifest of the tile programs, which has a version of its own.
    Aie(String),
}

/// A place in the source. It prints as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub text: String,
}

impl Payload {
    /// Writes the tail; the runner goes before it.
    pub fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let manifest = self.manifest.to_json();
        let lengths = [self.object.len(), manifest.len()].map(|length| (length as u64).to_le_bytes());
        let (digest, version) = (digest(&self.object, &manifest), VERSION.to_le_bytes());
        let parts: [&[u8]; _] = [&self.object, &manifest, lengths.as_flattened(), &digest, &version, &MAGIC];
        parts.into_iter().try_for_each(|part| to.write_all(part))
    }

    /// Reads and checks the tail of a compiled program.
    pub fn read(mut file: impl Read + Seek) -> Result<Self, Error> {
        let end = file.seek(SeekFrom::End(0))?.checked_sub(TRAILER_SIZE).ok_or(Error::Missing)?;
        file.seek(SeekFrom::Start(end))?;
        let (object_length, manifest_length) = (take(&mut file)?, take(&mut file)?);
        let (expected, version): (Digest, _) = (take(&mut file)?, u32::from_le_bytes(take(&mut file)?));
        if take(&mut file)? != MAGIC {
            return Err(Error::Missing);
        }
        if version != VERSION {
            return Err(Error::Version(version));
        }

        let (object_length, manifest_length) = (u64::from_le_bytes(object_length), u64::from_le_bytes(manifest_length));
        let start = end.checked_sub(object_length).and_then(|rest| rest.checked_sub(manifest_length));
        file.seek(SeekFrom::Start(start.ok_or(Error::Damaged)?))?;
        let (mut object, mut manifest) = (vec![0; object_length as usize], vec![0; manifest_length as usize]);
        file.read_exact(&mut object)?;
        file.read_exact(&mut manifest)?;
        if digest(&object, &manifest) != expected {
            return Err(Error::Damaged);
        }
        Ok(Self { object, manifest: serde_json::from_slice(&manifest).map_err(|_| Error::Damaged)? })
    }

    /// What parties compare, to know that they run one program.
    pub fn digest(&self) -> Digest {
        digest(&self.object, &self.manifest.to_json())
    }
}

impl Manifest {
    /// The place that a value of `mpcc_rt_site` stands for. Sites count from 1; 0 is an unknown place.
    pub fn site(&self, number: u32) -> Option<&Site> {
        self.sites.get(number.checked_sub(1)? as usize)
    }

    fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a manifest is strings and numbers")
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

fn digest(object: &[u8], manifest: &[u8]) -> Digest {
    let mut hasher = blake3::Hasher::new_derive_key("mpcc program 1");
    hasher.update(&(object.len() as u64).to_le_bytes()).update(object).update(manifest).finalize().into()
}

fn take<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNNER: &[u8] = &[7; 100];

    fn program() -> (Payload, Vec<u8>) {
        let sites = vec![Site { file: "a.c".into(), line: 3, column: 5 }];
        let sources = vec![Source { file: "a.c".into(), text: "int \"main\"\n".into() }];
        let payload = Payload {
            object: b"code".to_vec(),
            manifest: Manifest { target: Target::Aie("[]".into()), sites, sources },
        };
        let mut file = RUNNER.to_vec();
        payload.write(&mut file).unwrap();
        (payload, file)
    }

    #[test]
    fn reads_what_it_wrote() {
        let (payload, file) = program();
        assert_eq!(Payload::read(io::Cursor::new(file)).unwrap(), payload);
        assert_eq!(payload.manifest.site(1).unwrap().to_string(), "a.c:3:5");
        assert_eq!(payload.manifest.site(0), None);
    }

    #[test]
    fn refuses_any_changed_byte_and_any_truncation() {
        let (_, file) = program();
        for at in RUNNER.len()..file.len() {
            let mut changed = file.clone();
            changed[at] ^= 0x80;
            assert!(Payload::read(io::Cursor::new(changed)).is_err(), "byte {at}");
        }
        for length in 0..file.len() {
            assert!(matches!(Payload::read(io::Cursor::new(&file[..length])), Err(Error::Missing)));
        }
    }
}

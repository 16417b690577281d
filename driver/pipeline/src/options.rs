//! What the passes can be told.

use std::str::FromStr;

use mpcc_abi::FixedMode;
use mpcc_legalize::Reals;

/// The default is that of `mpcc` without flags. Give every pass the same options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// `--oblivious`: private branches and indices are allowed in every function.
    pub oblivious: bool,
    /// `--float`.
    pub reals: Reals,
    /// `--unchecked-overflow`: fixed point is not tested for overflow.
    pub unchecked_overflow: bool,
}

impl Options {
    /// `None` for IEEE reals.
    pub(crate) fn fixed(&self) -> Option<FixedMode> {
        let Reals::Fixed(format) = self.reals else { return None };
        Some(FixedMode { format, is_checked: !self.unchecked_overflow })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("'{0}' is no option of mpcc's passes")]
pub struct UnknownOption(String);

impl FromStr for Options {
    type Err = UnknownOption;

    /// Reads the parameters of a pass in `opt`: the driver's flags without their dashes, separated by semicolons.
    fn from_str(text: &str) -> Result<Self, UnknownOption> {
        let mut options = Self::default();
        for option in text.split(';').filter(|option| !option.is_empty()) {
            let unknown = || UnknownOption(option.into());
            match option.split_once('=').unwrap_or((option, "")) {
                ("oblivious", "") => options.oblivious = true,
                ("unchecked-overflow", "") => options.unchecked_overflow = true,
                ("float", reals) => options.reals = reals.parse().map_err(|_| unknown())?,
                _ => return Err(unknown()),
            }
        }
        Ok(options)
    }
}

//! LLVM's releases, and the stretch of them that reads a form.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

/// A major release of LLVM, from 14 to 23.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(u8);

impl Version {
    pub const OLDEST: Version = Version(14);
    /// The release that is written for, and that decides what counts as removed, if none is chosen.
    pub const DEFAULT: Version = Version(22);
    pub const NEWEST: Version = Version(23);

    pub fn new(number: u32) -> Option<Version> {
        Version::all().find(|version| version.number() == number)
    }

    /// Oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Version> {
        (Version::OLDEST.0..=Version::NEWEST.0).map(Version)
    }

    pub fn number(self) -> u32 {
        self.0.into()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Version, String> {
        let (oldest, newest) = (Version::OLDEST, Version::NEWEST);
        let version = text.parse().ok().and_then(Version::new);
        version.ok_or_else(|| format!("an LLVM version is a number from {oldest} to {newest}"))
    }
}

/// The releases from a first to a last, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Releases {
    first: u8,
    last: u8,
}

/// `FIRST-LAST`, as the generated tables write it. An end that is left out is open.
impl FromStr for Releases {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Releases, ParseIntError> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let end = |number: &str, open| if number.is_empty() { Ok(open) } else { number.parse() };
        Ok(Releases::between(end(first, Releases::ALL.first)?, end(last, Releases::ALL.last)?))
    }
}

impl Releases {
    pub const ALL: Releases = Releases::between(0, u8::MAX);

    pub const fn between(first: u8, last: u8) -> Releases {
        Releases { first, last }
    }

    pub const fn since(first: u8) -> Releases {
        Releases { first, ..Releases::ALL }
    }

    pub fn starting_with(version: Version) -> Releases {
        Releases::since(version.0)
    }

    pub const fn until(last: u8) -> Releases {
        Releases { last, ..Releases::ALL }
    }

    pub fn first(self) -> u32 {
        self.first.into()
    }

    pub fn last(self) -> u32 {
        self.last.into()
    }

    pub fn contains(self, version: Version) -> bool {
        (self.first..=self.last).contains(&version.0)
    }

    pub fn start_after(self, version: Version) -> bool {
        self.first > version.0
    }

    /// Whether a form of these releases is valid. With no release chosen, 22 or 23 has to read it.
    pub fn allow(self, chosen: Option<Version>) -> bool {
        match chosen {
            Some(version) => self.contains(version),
            None => self.contains(Version::DEFAULT) || self.contains(Version::NEWEST),
        }
    }

    /// Whether a rule of these releases holds. With no release chosen, 22 and 23 both have to have it.
    pub fn enforce(self, chosen: Option<Version>) -> bool {
        match chosen {
            Some(version) => self.contains(version),
            None => self.contains(Version::DEFAULT) && self.contains(Version::NEWEST),
        }
    }
}

//! Saved state in named sections, its binary form, and fingerprints.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// A SHA-256 hash. It is written as 64 hex digits; a precision (`{:.16}`) shortens it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fingerprint(pub [u8; 32]);

impl Fingerprint {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Fingerprint {
    type Err = DecodeError;
    fn from_str(text: &str) -> Result<Self, DecodeError> {
        let mut bytes = [0; 32];
        hex::decode_to_slice(text, &mut bytes)
            .map_err(|_| DecodeError("a fingerprint is 64 hex digits".into()))?;
        Ok(Self(bytes))
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

impl TryFrom<String> for Fingerprint {
    type Error = DecodeError;
    fn try_from(text: String) -> Result<Self, DecodeError> {
        text.parse()
    }
}

/// Builds a fingerprint piece by piece.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(bytes);
    }

    /// Bytes behind their length, so that neighbours cannot run together.
    pub fn framed(&mut self, bytes: impl AsRef<[u8]>) {
        self.bytes((bytes.as_ref().len() as u64).to_le_bytes());
        self.bytes(bytes);
    }

    /// As little-endian f64.
    pub fn numbers(&mut self, numbers: &[f64]) {
        numbers.iter().for_each(|number| self.bytes(number.to_le_bytes()));
    }

    pub fn finish(self) -> Fingerprint {
        Fingerprint(self.0.finalize().into())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DecodeError(pub(crate) String);

/// The binary form of everything stored: little-endian, with integers and lengths of fixed width.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::legacy())
        .expect("stored types are plain data")
}

/// The inverse of `encode`. No length in the bytes is trusted beyond 2^30.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    let config = bincode::config::legacy().with_limit::<{ 1 << 30 }>();
    match bincode::serde::decode_from_slice(bytes, config) {
        Ok((value, read)) if read == bytes.len() => Ok(value),
        Ok(_) => Err(DecodeError("it has extra bytes at its end".into())),
        Err(error) => Err(DecodeError(format!("it is cut short or garbled ({error})"))),
    }
}

/// Everything about a controller that changes, in named sections.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub sections: BTreeMap<String, Vec<u8>>,
}

impl State {
    pub fn put(&mut self, section: &str, value: &impl Serialize) {
        self.put_with_tail(section, value, &[]);
    }

    /// The same, followed by bytes that another part has saved.
    pub fn put_with_tail(&mut self, section: &str, value: &impl Serialize, tail: &[u8]) {
        let mut bytes = encode(value);
        bytes.extend(tail);
        self.sections.insert(section.into(), bytes);
    }

    /// A section, if there is one; an error unless it `fits` the brain that is to take it up.
    pub fn get<T: DeserializeOwned>(
        &self,
        section: &str,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<Option<T>, DecodeError> {
        Ok(self.get_with_tail(section, 0, fits)?.map(|(value, _)| value))
    }

    /// The inverse of `put_with_tail`, for a tail of this length.
    pub fn get_with_tail<T: DeserializeOwned>(
        &self,
        section: &str,
        tail_length: usize,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<Option<(T, &[u8])>, DecodeError> {
        let Some(bytes) = self.sections.get(section) else { return Ok(None) };
        let (head, tail) = bytes.split_at(bytes.len().saturating_sub(tail_length));
        let misfit = || DecodeError(format!("its section `{section}` does not fit this brain"));
        Ok(Some((decode(head).ok().filter(fits).ok_or_else(misfit)?, tail)))
    }

    /// Of every section's name and bytes.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut hasher = Hasher::default();
        for (name, bytes) in &self.sections {
            hasher.framed(name);
            hasher.framed(bytes);
        }
        hasher.finish()
    }
}

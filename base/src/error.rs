//! The one error type: a kind for programs, and a message for people.

use std::fmt::Display;

use crate::damage::Damage;

/// The result of anything that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message names the file, the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The failures that a program may want to tell apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A setting, table, model or request cannot be used as it is.
    Invalid,
    /// A file could not be read or written.
    Io(std::io::ErrorKind),
    /// A stored run is not what it should be.
    Damaged(Box<Damage>),
    /// The physics diverged, or MuJoCo raised an error.
    Physics,
    /// An outside controller failed, or answered wrongly.
    Controller,
    /// The caller asked for a stop.
    Interrupted,
}

impl Error {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// An error of the kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> &ErrorKind {
        &self.kind
    }

    /// What is wrong with the run, if that is the failure.
    pub fn damage(&self) -> Option<&Damage> {
        match &self.kind {
            ErrorKind::Damaged(damage) => Some(damage),
            _ => None,
        }
    }

    /// The same error, saying first where it arose.
    pub fn context(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl From<Damage> for Error {
    fn from(damage: Damage) -> Self {
        Self { message: damage.message.clone(), kind: ErrorKind::Damaged(Box::new(damage)) }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io(error.kind()), error)
    }
}

/// Another library's error keeps its kind if one of ours or the system's lies behind it.
impl From<Box<dyn std::error::Error + Send + Sync>> for Error {
    fn from(error: Box<dyn std::error::Error + Send + Sync>) -> Self {
        let outermost: &dyn std::error::Error = &*error;
        let kind_of = |cause: &(dyn std::error::Error + 'static)| {
            let own = cause.downcast_ref::<Self>().map(|own| own.kind.clone());
            let damage =
                cause.downcast_ref::<Damage>().map(|damage| Self::from(damage.clone()).kind);
            let system = cause.downcast_ref::<std::io::Error>().map(|io| ErrorKind::Io(io.kind()));
            own.or(damage).or(system)
        };
        let mut causes = std::iter::successors(Some(outermost), |cause| cause.source());
        Self::new(causes.find_map(kind_of).unwrap_or(ErrorKind::Invalid), &error)
    }
}

macro_rules! from_foreign {
    ($($type:ty),+) => {$(
        impl From<$type> for Error {
            fn from(error: $type) -> Self {
                Box::<dyn std::error::Error + Send + Sync>::from(error).into()
            }
        }
    )+};
}

from_foreign!(
    std::fmt::Error,
    csv::Error,
    serde_json::Error,
    organism_kernel::DecodeError,
    organism_kernel::ModelError
);

/// Says where a failure arose, or what a missing value means.
pub trait Context<T>: Sized {
    /// The text is made only on failure.
    fn with_context<D: Display>(self, place: impl FnOnce() -> D) -> Result<T>;

    /// With a text that is at hand.
    fn context(self, place: impl Display) -> Result<T> {
        self.with_context(|| place)
    }
}

impl<T, E: Into<Box<dyn std::error::Error + Send + Sync>>> Context<T> for Result<T, E> {
    #[inline]
    fn with_context<D: Display>(self, place: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|error| Error::from(error.into()).context(place()))
    }
}

impl<T> Context<T> for Option<T> {
    #[inline]
    fn with_context<D: Display>(self, meaning: impl FnOnce() -> D) -> Result<T> {
        self.ok_or_else(|| Error::invalid(meaning()))
    }
}

/// Returns an error: a message to format, which is [`ErrorKind::Invalid`], or any other error.
#[macro_export]
macro_rules! bail {
    ($message:literal $($arguments:tt)*) => {
        return Err($crate::Error::invalid(format_args!($message $($arguments)*)))
    };
    ($error:expr) => {
        return Err($crate::Error::from($error))
    };
}

/// Calls [`bail!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => {
        match $holds {
            true => {}
            false => $crate::bail!($($error)+),
        }
    };
}

//! Holding settings to their ranges, which also keeps every NaN out.

use crate::ensure;
use crate::error::Result;

/// An error that names the setting, unless it lies from `low` to `high`.
pub fn within(name: &str, value: f64, low: f64, high: f64) -> Result<()> {
    ensure!((low..=high).contains(&value), "{name} is {value}, and must be from {low} to {high}");
    Ok(())
}

/// Checks named fields of a struct against a range each, with a function like [`within`].
#[macro_export]
macro_rules! ranges {
    ($check:path, $of:expr, $($field:ident: $low:literal..$high:expr),+ $(,)?) => {
        $crate::Result::Ok(())
            $(.and_then(|()| $check(stringify!($field), $of.$field.into(), f64::from($low), f64::from($high))))+
    };
}

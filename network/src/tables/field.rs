//! One value of a table, and the numbers that it can be read as.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};

#[derive(Clone, Copy, Debug)]
pub enum Field<'a> {
    Blank,
    /// Trimmed, and not empty.
    Text(&'a [u8]),
    Whole(u64),
    Real(f64),
}

impl<'a> Field<'a> {
    #[inline]
    pub fn of_text(text: &'a [u8]) -> Self {
        match text.trim_ascii() {
            [] => Self::Blank,
            text => Self::Text(text),
        }
    }

    /// As written. Spreadsheets, R and pandas each have a way to write a blank; all give "".
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Blank | Self::Text(b"NA" | b"N/A" | b"#N/A" | b"NaN" | b"nan" | b"NULL") => {
                "".into()
            }
            Self::Text(text) => String::from_utf8_lossy(text),
            Self::Whole(whole) => whole.to_string().into(),
            Self::Real(real) => real.to_string().into(),
        }
    }

    /// The value, if it is nothing but digits.
    #[inline]
    pub fn whole(self) -> Option<u64> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Text(text) if text.len() <= 19 => text.iter().try_fold(0, |sum, byte| {
                byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0'))
            }),
            Self::Text(text) => str::from_utf8(text).ok()?.parse().ok(),
            Self::Blank | Self::Real(_) => None,
        }
    }

    /// A finite number, with a decimal point or an unambiguous decimal comma.
    #[inline]
    pub fn number(self, column: &str) -> Result<f64> {
        self.whole().map_or_else(|| self.fraction(column), |whole| Ok(whole as f64))
    }

    fn fraction(self, column: &str) -> Result<f64> {
        let text = self.text();
        ensure!(!text.is_empty(), "{column} is blank");
        if let Some((before, after)) = text.split_once(',') {
            ensure!(
                after.len() != 3 || before.trim_start_matches('-').starts_with('0'),
                "{column} is `{text:.40}`, where the comma could mark thousands or decimals; \
                 save numbers without thousands separators and with a decimal point"
            );
        }
        match text.replacen(',', ".", 1).parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => bail!("{column} is `{text:.40}`, which is not a number"),
        }
    }
}

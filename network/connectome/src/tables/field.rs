//! One value of a table, and the numbers that it can be read as.

use std::borrow::Cow;

use organism_base::{Result, bail, ensure};

#[derive(Clone, Copy, Debug)]
pub enum Field<'a> {
    Blank,
    /// Trimmed, and not empty.
    Text(&'a [u8]),
    Whole(u64),
    Real(f64),
}

impl<'a> Field<'a> {
    #[inline(always)]
    pub fn of_text(text: &'a [u8]) -> Self {
        let text = match text.trim_ascii() {
            [b'"', quoted @ .., b'"'] => quoted.trim_ascii(),
            text => text,
        };
        if text.is_empty() { Self::Blank } else { Self::Text(text) }
    }

    /// As written. Spreadsheets, R and pandas each have a way to write a blank; all give "".
    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Blank | Self::Text(b"NA" | b"N/A" | b"#N/A" | b"NaN" | b"nan" | b"NULL") => {
                "".into()
            }
            Self::Real(real) if real.is_nan() => "".into(),
            // The first is much the faster, and nearly always enough.
            Self::Text(text) => {
                str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text), Cow::from)
            }
            Self::Whole(whole) => whole.to_string().into(),
            Self::Real(real) => real.to_string().into(),
        }
    }

    /// Whether it is any of the ways to write a blank.
    #[inline(always)]
    pub fn is_blank(self) -> bool {
        match self {
            Self::Blank => true,
            Self::Whole(_) => false,
            Self::Real(real) => real.is_nan(),
            Self::Text(_) => self.text().is_empty(),
        }
    }

    /// The value, if it is nothing but digits.
    #[inline(always)]
    pub fn whole(self) -> Option<u64> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Text(text) => digits(text),
            Self::Blank | Self::Real(_) => None,
        }
    }

    /// A finite number, with a decimal point or an unambiguous decimal comma.
    #[inline]
    pub fn number(self, column: &str) -> Result<f64> {
        self.whole().map_or_else(|| self.fraction(column), |whole| Ok(whole as f64))
    }

    /// Whether it reads as a number whose thousands are set off by `mark`, as in 1,250.
    pub fn is_grouped_by(self, mark: char) -> bool {
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        self.text().trim_start_matches('-').split_once(mark).is_some_and(|(before, after)| {
            matches!(before.as_bytes(), [b'1'..=b'9', ..])
                && before.len() <= 3
                && after.len() == 3
                && digits(before)
                && digits(after)
        })
    }

    fn fraction(self, column: &str) -> Result<f64> {
        let text = self.text();
        ensure!(!text.is_empty(), "{column} is blank");
        ensure!(
            !self.is_grouped_by(','),
            "{column} is `{text}`, where the comma could mark thousands or decimals; \
             save numbers without thousands separators and with a decimal point"
        );
        match text.replacen(',', ".", 1).parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => bail!("{column} is `{text:.40}`, which is not a number"),
        }
    }
}

/// Up to 19 digits, eight at a time. Root ids are nearly all of an edge list's bytes, and
/// `str::parse` would be a fifth of the time that reading one takes.
#[inline(always)]
fn digits(text: &[u8]) -> Option<u64> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let (words, rest) = (text.len() <= 19).then_some(text)?.as_chunks();
    let mut value = 0;
    for &word in words {
        let ones = u64::from_le_bytes(word) ^ (EACH * u64::from(b'0'));
        if (ones | ones.wrapping_add(EACH * 6)) & (EACH * 0xf0) != 0 {
            return None;
        }
        let tens = (10 * ones + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
        let thousands = (100 * tens + (tens >> 16)) & 0x0000_ffff_0000_ffff;
        value = 100_000_000 * value + 10_000 * (thousands & 0xffff) + (thousands >> 32);
    }
    rest.iter().try_fold(value, |sum, byte| {
        byte.is_ascii_digit().then(|| 10 * sum + u64::from(byte - b'0'))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn digits_are_read_as_the_standard_library_reads_them(text in "[0-9]{1,21}", at: prop::sample::Index, stray: Option<u8>) {
            let mut bytes = text.into_bytes();
            let at = at.index(bytes.len());
            bytes[at] = stray.filter(|&byte| byte != b'+').unwrap_or(bytes[at]);
            let expected = str::from_utf8(&bytes).ok().filter(|text| text.len() <= 19).and_then(|text| text.parse().ok());
            prop_assert_eq!(super::digits(&bytes), expected);
        }
    }
}

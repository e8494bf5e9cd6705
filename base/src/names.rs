//! Names and numbers as people read them.

use crate::ensure;
use crate::error::Result;

/// Names go into CSV files, where a spreadsheet would run one that starts like a formula.
pub fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.starts_with(|first: char| !"=+-@ ".contains(first))
            && name.len() <= 200
            && !name.ends_with(' ')
            && !name.contains(char::is_control),
        "the name `{}` must be 1 to 200 printable characters, and not start with = + - or @",
        name.escape_debug()
    );
    Ok(())
}

/// `"; did you mean `x`?"` for the known name that is nearest, or the list of all if none is near.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a String>) -> String {
    let known: Vec<&str> = known.into_iter().map(String::as_str).collect();
    let name: String = name.to_lowercase().chars().take(60).collect();
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    match known.iter().min_by_key(|other| distance(other)) {
        Some(near) if distance(near) <= 2 => format!("; did you mean `{near}`?"),
        None => "; there are none".into(),
        _ => format!("; there are: {}", shortened(&known.join(", "), 1000)),
    }
}

/// A name cut down to this many characters. Its end stays, where selectors often differ.
pub fn shortened(label: &str, most: usize) -> String {
    let (length, tail) = (label.chars().count(), most / 2);
    match length > most {
        true => format!(
            "{label:.0$}…{1}",
            most - 1 - tail,
            label.chars().skip(length - tail).collect::<String>()
        ),
        false => label.into(),
    }
}

/// Such as `1 seed` or `2 seeds`.
pub fn counted(count: impl std::fmt::Display, thing: &str) -> String {
    let count = count.to_string();
    format!("{count} {thing}{}", if count == "1" { "" } else { "s" })
}

/// With this many decimals, and a plus if `signed`. What rounds to zero has no sign.
pub fn decimal(value: f64, decimals: usize, signed: bool) -> String {
    let size = format!("{:.decimals$}", value.abs());
    let sign = match () {
        () if !size.contains(|digit| !"0.".contains(digit)) => "",
        () if value < 0.0 => "-",
        () if signed => "+",
        () => "",
    };
    format!("{sign}{size}")
}

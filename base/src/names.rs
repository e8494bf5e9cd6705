//! Names that users give: checking, suggesting and shortening them.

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

/// A name cut down to this many characters.
pub fn shortened(label: &str, most: usize) -> String {
    if label.chars().count() > most { format!("{label:.0$}…", most - 1) } else { label.into() }
}

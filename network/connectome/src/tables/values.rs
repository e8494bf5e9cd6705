//! Rows on their way into a table.

use organism_base::Result;

/// One column of some rows. Root ids are integers, and never pass through a float.
pub enum Values<'a> {
    /// Whole numbers.
    Integers(Vec<i64>),
    /// Written so that they read back exactly.
    Reals(Vec<f64>),
    /// Labels.
    Texts(Vec<&'a str>),
}

impl Values<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Integers(values) => values.len(),
            Self::Reals(values) => values.len(),
            Self::Texts(values) => values.len(),
        }
    }
}

/// Takes the next rows, as one `Values` for each column.
pub type Rows<'a> = &'a mut dyn FnMut(Vec<Values>) -> Result<()>;

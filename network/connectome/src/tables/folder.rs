//! Finding the tables in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use organism_base::files::folder_of;
use organism_base::{Context, Result, bail, ensure};

const ENDINGS: [&str; 6] = [".csv", ".tsv", ".txt", ".parquet", ".feather", ".arrow"];

/// The files that one network is read from.
pub struct TableSet {
    pub edges: PathBuf,
    pub neurons: Option<PathBuf>,
    pub classification: Option<PathBuf>,
    pub types: Option<PathBuf>,
}

impl TableSet {
    /// `path` is a folder of tables, or an edge list, which takes any annotations beside it.
    pub fn find(path: &Path) -> Result<Self> {
        let kind = fs::metadata(path).with_context(|| {
            let path = path.display();
            format!("cannot open the connectome {path} (give surrogate, flywire, a folder or an edge list)")
        })?;
        let folder = if kind.is_dir() { path } else { folder_of(path) };
        let mut tables = Vec::new();
        for entry in
            fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
        {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            let name = name.strip_suffix(".gz").unwrap_or(&name);
            let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
            let stem = stem.filter(|stem| !stem.starts_with(['.', '~']));
            tables.extend(stem.map(|stem| (stem.to_owned(), entry.path())));
        }
        tables.sort();
        let one = |is: &dyn Fn(&str) -> bool, cure: &str| {
            let mut found = tables.iter().filter(|table| is(&table.0)).map(|table| &table.1);
            match (found.next(), found.next()) {
                (Some(a), Some(b)) => {
                    bail!("both {} and {} could be meant; {cure}", a.display(), b.display())
                }
                (first, _) => Ok(first.cloned()),
            }
        };
        let named = |name: &str| one(&|stem| stem == name, "move one of them away");
        let is_edges = |stem: &str| {
            stem == "edges"
                || stem.contains("connections")
                || stem.contains("connectivity_") && !stem.contains("tags")
        };
        let edges = match kind.is_dir() {
            true => one(&is_edges, "give the path of the one you want")?,
            false => Some(path.to_owned()),
        };
        let missing =
            |name: &str| format!("{} has no {name}.csv or {name}.csv.gz", folder.display());
        let set = Self {
            edges: edges.with_context(|| missing("connections"))?,
            neurons: named("neurons")?,
            classification: named("classification")?,
            types: named("consolidated_cell_types")?,
        };
        if set.files().count() > 1 {
            ensure!(set.neurons.is_some(), "{}", missing("neurons"));
            ensure!(set.classification.is_some(), "{}", missing("classification"));
        }
        Ok(set)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let annotations = [&self.neurons, &self.classification, &self.types];
        std::iter::once(&self.edges).chain(annotations.into_iter().flatten())
    }
}

//! Selectors, such as `type=LC4|LPLC2,side=left`: all terms must hold, for any of their values.
//! A term with `!=` holds for none of them.

use std::collections::BTreeSet;
use std::path::Path;

use organism_base::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use crate::neurons::{Key, Neurons, composed};
use crate::tables::field::Field;
use crate::tables::ids::{looks_rounded, read_id_file};

const KEYS: [(&str, Key); 6] = [
    ("type", Key::Type),
    ("class", Key::Class),
    ("sub_class", Key::SubClass),
    ("super_class", Key::SuperClass),
    ("side", Key::Side),
    ("nt", Key::Transmitter),
];

/// The cells that inputs drive and read-outs hear, which `port=` selects.
#[derive(Clone, Debug, Default)]
pub struct PortCells {
    inputs: BTreeSet<u32>,
    readouts: BTreeSet<u32>,
}

impl PortCells {
    /// A cell may be in both.
    pub fn new(
        inputs: impl IntoIterator<Item = u32>,
        readouts: impl IntoIterator<Item = u32>,
    ) -> Self {
        Self { inputs: inputs.into_iter().collect(), readouts: readouts.into_iter().collect() }
    }

    /// Whether a cell is a port of either kind.
    pub fn contains(&self, cell: u32) -> bool {
        self.inputs.contains(&cell) || self.is_heard(cell)
    }

    /// Whether a read-out hears a cell.
    pub fn is_heard(&self, cell: u32) -> bool {
        self.readouts.contains(&cell)
    }

    /// For each of this many neurons, whether it is of one of these kinds.
    fn mask(&self, kinds: &[&str], neurons: usize) -> Result<Vec<bool>> {
        let mut mask = vec![false; neurons];
        for kind in kinds {
            let is_meant: &dyn Fn(u32) -> bool = match *kind {
                "input" => &|cell| self.inputs.contains(&cell),
                "readout" => &|cell| self.is_heard(cell),
                "none" => &|cell| !self.contains(cell),
                _ => bail!("port is input, readout or none"),
            };
            mask.iter_mut().zip(0..).for_each(|(meant, cell)| *meant |= is_meant(cell));
        }
        Ok(mask)
    }
}

/// The `(key, values)` terms. A comma with no `=` after it belongs to a name, as in `MBON25,MBON34`.
fn terms(selector: &str) -> Result<Vec<(String, String)>> {
    let mut terms: Vec<(String, String)> = Vec::new();
    for piece in selector.split(',') {
        match (piece.split_once('='), terms.last_mut()) {
            (Some((key, values)), _) => {
                terms.push((key.trim().to_lowercase(), values.trim().into()))
            }
            (None, Some(term)) => term.1 = format!("{},{}", term.1, piece.trim_end()),
            (None, None) => bail!("it must be key=value terms, as in type=LC4|LPLC2,side=left"),
        }
    }
    Ok(terms)
}

/// Replaces each `id=@FILE` by the ids in the file, so that the selector stands alone.
pub fn inline_id_files(selector: &str, folder: &Path) -> Result<String> {
    if !selector.contains('@') {
        return Ok(selector.into());
    }
    if let Some((from, to)) = selector.split_once("->") {
        return Ok(format!(
            "{} -> {}",
            inline_id_files(from.trim(), folder)?,
            inline_id_files(to.trim(), folder)?
        ));
    }
    let inline = |(key, values): (String, String)| match values.strip_prefix('@') {
        Some(file) if key.trim_end_matches(['!', ' ']) == "id" => {
            let ids: Vec<_> =
                read_id_file(&folder.join(file))?.iter().map(u64::to_string).collect();
            Ok(format!("{key}={}", ids.join("|")))
        }
        _ => Ok(format!("{key}={values}")),
    };
    Ok(terms(selector)?.into_iter().map(inline).collect::<Result<Vec<_>>>()?.join(","))
}

impl Neurons {
    /// The neurons that any of the selectors matches, in order. Each must match some.
    pub fn select(&self, selectors: &[impl AsRef<str>]) -> Result<Vec<u32>> {
        self.union(selectors, None)
    }

    /// The same, where the ports are known.
    pub fn select_among(
        &self,
        selectors: &[impl AsRef<str>],
        ports: &PortCells,
    ) -> Result<Vec<u32>> {
        self.union(selectors, Some(ports))
    }

    fn union(&self, selectors: &[impl AsRef<str>], ports: Option<&PortCells>) -> Result<Vec<u32>> {
        let mut cells = Vec::new();
        for selector in selectors.iter().map(AsRef::as_ref) {
            let found = self.matching(selector, ports).and_then(|found| {
                ensure!(
                    !found.is_empty(),
                    "it matches none of these {} neurons; its terms exclude each other, or its \
                     cells were left out (try --neurons all)",
                    self.len()
                );
                Ok(found)
            });
            cells.extend(found.with_context(|| format!("selector `{selector:.120}`"))?);
        }
        cells.sort_unstable();
        cells.dedup();
        Ok(cells)
    }

    fn matching(&self, selector: &str, ports: Option<&PortCells>) -> Result<Vec<u32>> {
        let mut cells: Vec<u32> = (0..self.len() as u32).collect();
        for (name, values) in terms(selector)? {
            let values: Vec<&str> = values.split('|').map(str::trim).collect();
            ensure!(!values.contains(&""), "{name} has an empty value");
            let (name, wanted) =
                name.strip_suffix('!').map_or((&*name, true), |name| (name.trim_end(), false));
            let listed = match name {
                "id" => Some(self.with_ids(&values)?),
                "port" => Some(
                    ports
                        .context("`port` cannot choose the network or its ports")?
                        .mask(&values, self.len())?,
                ),
                _ => None,
            };
            if let Some(listed) = listed {
                cells.retain(|&cell| listed[cell as usize] == wanted);
                continue;
            }
            let Some(&(_, key)) = KEYS.iter().find(|known| known.0 == name) else {
                bail!(
                    "`{name}` is not a key; the keys are id, {}, port",
                    KEYS.map(|k| k.0).join(", ")
                );
            };
            let [labels, other_types] = self.labels_meant(key, &values)?;
            cells.retain(|&cell| {
                wanted
                    == (labels[self.code(key, cell) as usize]
                        || other_types[self.code(Key::OtherTypes, cell) as usize])
            });
        }
        Ok(cells)
    }

    /// Masks over `names(key)` and over the additional types, which stand in for a type only
    /// when no neuron has it as its primary one.
    fn labels_meant(&self, key: Key, values: &[&str]) -> Result<[Vec<bool>; 2]> {
        let (names, others) = (self.names(key), self.names(Key::OtherTypes));
        let mut masks = [vec![false; names.len()], vec![false; others.len()]];
        for value in values {
            // A stored network may have its labels in any spelling.
            let wanted = composed(value);
            let is_meant = |name: &str| composed(name) == wanted;
            let exact = names.binary_search_by(|name| name.as_str().cmp(value)).ok();
            if let Some(code) = exact.or_else(|| names.iter().position(|name| is_meant(name))) {
                masks[0][code] = true;
                continue;
            }
            let lists =
                |list: &String| key == Key::Type && list.split(',').any(|t| is_meant(t.trim()));
            ensure!(
                others.iter().any(lists),
                "no neuron has `{value}`{}",
                near_names(value, names)
            );
            masks[1].iter_mut().zip(others).for_each(|(meant, list)| *meant |= lists(list));
        }
        Ok(masks)
    }

    fn with_ids(&self, values: &[&str]) -> Result<Vec<bool>> {
        let places: FxHashMap<u64, usize> = self.ids().iter().copied().zip(0..).collect();
        let (mut listed, mut missing) = (vec![false; self.len()], Vec::new());
        for value in values {
            let id = Field::of_text(value.as_bytes()).id()?;
            match places.get(&id) {
                Some(&cell) => listed[cell] = true,
                None => missing.push(id),
            }
        }
        let Some(&id) = missing.first() else { return Ok(listed) };
        let cause = match looks_rounded(id) {
            true => "it ends in zeros, as ids do that a spreadsheet has ruined",
            false => "it is from another release, or was left out (try --neurons all)",
        };
        bail!(
            "{} of {} ids are not in this network, such as {id}; {cause}",
            missing.len(),
            values.len()
        )
    }
}

fn near_names(value: &str, names: &[String]) -> String {
    let value: String = value.to_lowercase().chars().take(60).collect();
    let distance = |name: &str| strsim::damerau_levenshtein(&value, &name.to_lowercase());
    let mut near: Vec<&str> =
        names.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    near.sort_by_cached_key(|name| distance(name));
    near.truncate(5);
    match near.is_empty() {
        true => "; this network has no such labels, so select by id".into(),
        false => format!("; the nearest names are {}", near.join(", ")),
    }
}

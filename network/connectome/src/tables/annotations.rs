//! The Codex tables that say what each neuron is.

use std::collections::hash_map::Entry;
use std::path::Path;

use organism_base::{Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::field::Field;
use super::folder::TableSet;
use super::header::{Column, Header, MAX_NEURONS};
use super::ids::Rounding;
use super::rows::read_rows;
use crate::neurons::{Labels, Neurons};
use crate::transmitter::Transmitter;

const ID: Column = Column::required(&["root_id", "pt_root_id"]);
/// Those that Codex gives a score for, in the order of its columns.
const SCORED: [&str; 6] = ["DA", "SER", "GABA", "GLUT", "ACH", "OCT"];

/// Some labels of each neuron in one table.
struct Table<const K: usize> {
    rows: FxHashMap<u64, [u32; K]>,
    labels: [Labels; K],
}

impl<const K: usize> Table<K> {
    /// `label` turns a row, whose first field is the id, into its labels.
    fn read<const N: usize>(
        path: &Path,
        columns: &[Column; N],
        mut label: impl FnMut(&Header<N>, &[Field; N], &mut [Labels; K]) -> Result<[u32; K]>,
    ) -> Result<Self> {
        let mut rows = FxHashMap::default();
        let mut labels = std::array::from_fn(|_| Labels::default());
        let (mut rounding, mut clash) = (Rounding::default(), None);
        read_rows(path, columns, |header, fields| {
            ensure!(
                rows.len() < MAX_NEURONS,
                "there are more than {MAX_NEURONS} neurons, the limit"
            );
            let codes = label(header, fields, &mut labels)?;
            match rows.entry(rounding.note(fields[0].id()?)) {
                Entry::Vacant(place) => drop(place.insert(codes)),
                Entry::Occupied(row) if *row.get() != codes => clash = clash.or(Some(*row.key())),
                Entry::Occupied(_) => {}
            }
            Ok(())
        })?;
        // Rounded ids clash too, and rounding is then the cause to name.
        rounding.check(path)?;
        if let Some(id) = clash {
            bail!("{}: neuron {id} has two rows that disagree", path.display());
        }
        Ok(Self { rows, labels })
    }

    /// Each column's labels, and its codes for these neurons.
    fn columns(&self, ids: &[u64]) -> [(&Labels, Vec<u32>); K] {
        let rows: Vec<[u32; K]> = ids
            .par_iter()
            .map(|id| self.rows.get(id).copied().unwrap_or([Labels::BLANK; K]))
            .collect();
        std::array::from_fn(|at| (&self.labels[at], rows.iter().map(|row| row[at]).collect()))
    }
}

/// The neurons that have a row in both `neurons` and `classification`, if the set has those.
pub fn read(set: &TableSet) -> Result<Option<Neurons>> {
    let (Some(neurons), Some(classification)) = (&set.neurons, &set.classification) else {
        return Ok(None);
    };
    let (classes, (transmitters, types)) = rayon::join(
        || read_classification(classification, set.types.is_none()),
        || (read_transmitters(neurons), set.types.as_deref().map(read_types).transpose()),
    );
    let (classes, transmitters, types) = (classes?, transmitters?, types?);
    let ids: Vec<u64> =
        classes.rows.keys().copied().filter(|id| transmitters.rows.contains_key(id)).collect();
    let ([super_class, class, sub_class, side, own_types @ ..], [transmitter]) =
        (classes.columns(&ids), transmitters.columns(&ids));
    let [cell_type, other_types] = types.as_ref().map_or(own_types, |types| types.columns(&ids));
    let columns = [super_class, side, class, sub_class, cell_type, other_types, transmitter];
    Ok(Some(Neurons::new(ids, columns)))
}

fn read_transmitters(path: &Path) -> Result<Table<1>> {
    let columns = [
        ID,
        Column::required(&["nt_type"]),
        Column::optional(&["da_avg"]),
        Column::optional(&["ser_avg"]),
        Column::optional(&["gaba_avg"]),
        Column::optional(&["glut_avg"]),
        Column::optional(&["ach_avg"]),
        Column::optional(&["oct_avg"]),
    ];
    Table::read(path, &columns, |_, fields, [labels]| {
        let stated = fields[1].text();
        let mut best = (0.0, "");
        if stated.is_empty() {
            for ((field, column), name) in fields[2..].iter().zip(&columns[2..]).zip(SCORED) {
                let score =
                    if field.text().is_empty() { 0.0 } else { field.number(column.names[0])? };
                if score > best.0 {
                    best = (score, name);
                }
            }
        } else {
            best.1 = Transmitter::named(&stated)?.map_or("", |known| known.label);
        }
        Ok([labels.code(best.1)])
    })
}

fn read_classification(path: &Path, with_types: bool) -> Result<Table<6>> {
    let columns = [
        ID,
        Column::required(&["super_class"]),
        Column::required(&["class", "cell_class"]),
        Column::optional(&["sub_class", "cell_sub_class"]),
        Column::required(&["side"]),
        Column::optional(&["cell_type"]),
        Column::optional(&["hemibrain_type"]),
    ];
    Table::read(path, &columns, |header, [_, fields @ ..], labels| {
        ensure!(
            !with_types || header[5].is_some(),
            "there is no cell_type column, and no consolidated_cell_types.csv.gz beside the file"
        );
        let mut texts = fields.map(Field::text);
        texts[3] = texts[3].to_lowercase().into();
        if texts[4].is_empty() {
            texts.swap(4, 5);
        }
        Ok(std::array::from_fn(|at| labels[at].code(&texts[at])))
    })
}

fn read_types(path: &Path) -> Result<Table<2>> {
    let others = Column::optional(&["additional_type(s)", "additional_types"]);
    Table::read(path, &[ID, Column::required(&["primary_type"]), others], |_, fields, labels| {
        Ok(std::array::from_fn(|at| labels[at].code(&fields[at + 1].text())))
    })
}

//! Edge lists, joined to their annotations.

use organism_base::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::annotations;
use super::field::Field;
use super::folder::TableSet;
use super::header::{Column, Header, MAX_NEURONS};
use super::ids::{Rounding, looks_rounded};
use super::rows::read_rows;
use super::signs::{Edges, Evidence, RowSigns};
use crate::neurons::Neurons;
use crate::settings::Signs;
use crate::transmitter::{Sign, Transmitter};

const COLUMNS: [Column; 6] = [
    Column::required(&["pre_root_id", "pre_pt_root_id", "presynaptic_id", "pre"]),
    Column::required(&["post_root_id", "post_pt_root_id", "postsynaptic_id", "post"]),
    Column::required(&["syn_count", "connectivity", "weight", "weight_mv"]),
    // Again, since a signed weight may stand beside a count.
    Column::optional(&["weight", "weight_mv", "excitatory_x_connectivity"]),
    Column::optional(&["excitatory", "sign"]),
    Column::optional(&["nt_type"]),
];
/// The largest connection in FlyWire has 2,405.
const MAX_SYNAPSES: f64 = 1e6;
/// Ids are looked up this many rows at a time, so that the cache misses overlap.
const BATCH: usize = 1024;
const NO_MEMORY: &str = "there is not enough memory for this many rows";

/// Reads a set of tables. `synapse_mv` turns a `weight_mv` column into synapses, and `ruled` picks
/// the neurons that inhibit whatever the tables say.
pub fn read_network(
    set: &TableSet,
    synapse_mv: f64,
    trust: Signs,
    ruled: impl Fn(&Neurons) -> Result<Vec<u32>>,
) -> Result<(Neurons, Edges)> {
    let (list, annotated) =
        rayon::join(|| EdgeList::read(set, synapse_mv), || annotations::read(set));
    let (annotated, EdgeList { ids, mut edges, signs, .. }) = (annotated?, list?);
    let neurons = annotated.unwrap_or_else(|| Neurons::unlabelled(ids.clone()));
    let known: FxHashMap<u64, u32> = neurons.ids().iter().copied().zip(0..).collect();
    let places: Vec<u32> =
        ids.iter().map(|id| known.get(id).copied().unwrap_or(u32::MAX)).collect();

    let missing: Vec<u64> = ids
        .iter()
        .zip(&places)
        .filter(|(_, place)| **place == u32::MAX)
        .map(|(id, _)| *id)
        .collect();
    if let Some(example) = missing.first() {
        let rows = edges
            .iter()
            .filter(|edge| places[edge.0 as usize].max(places[edge.1 as usize]) == u32::MAX);
        let cause = match missing.iter().all(|&id| looks_rounded(id)) {
            true => {
                "they all end in zeros, so a spreadsheet has ruined them; go back to the original"
            }
            false => "are the tables from different releases?",
        };
        bail!(
            "{}: {} of {} rows name neurons that are missing from the neurons or classification \
             table beside it ({} ids, such as {example}); {cause}",
            set.edges.display(),
            rows.count(),
            edges.len(),
            missing.len()
        );
    }
    for (pre, post, _) in &mut edges {
        (*pre, *post) = (places[*pre as usize], places[*post as usize]);
    }

    let ruled = ruled(&neurons)?;
    // Counts that have been parted from their annotations must not pass for a brain without GABA.
    let speaks = |row: &RowSigns| row.weight.or(row.excitatory).or(row.predicted).is_some();
    if !signs.iter().any(speaks) {
        let path = set.edges.display();
        ensure!(
            set.neurons.is_some() || !ruled.is_empty(),
            "{path}: nothing says which connections inhibit: put neurons.csv.gz and \
             classification.csv.gz beside the file, or give a signed column `weight`"
        );
        ensure!(
            trust != Signs::Edges || set.neurons.is_none(),
            "{path}: connectome.signs is \"edges\", and it has no weight, Excitatory or nt_type"
        );
    }
    Evidence { rows: &signs, neurons: &neurons, ruled: &ruled }
        .sign(&mut edges, trust)
        .with_context(|| set.edges.display().to_string())?;
    Ok((neurons, edges))
}

/// An edge list alone, with its neurons numbered as they are met.
#[derive(Default)]
struct EdgeList {
    ids: Vec<u64>,
    places: FxHashMap<u64, u32>,
    /// Unsigned.
    edges: Edges,
    signs: Vec<RowSigns>,
}

impl EdgeList {
    fn read(set: &TableSet, synapse_mv: f64) -> Result<Self> {
        let (mut list, mut batch) = (Self::default(), Vec::new());
        let mut rounding = [Rounding::default(), Rounding::default()];
        read_rows(&set.edges, &COLUMNS, |header, fields @ &[pre, post, ..]| {
            let (synapses, signs) = read_row(header, fields, synapse_mv)?;
            list.signs.try_reserve(1).context(NO_MEMORY)?;
            list.signs.push(signs);
            batch.push((
                rounding[0].note(pre.id()?),
                rounding[1].note(post.id()?),
                synapses as f32,
            ));
            if batch.len() == BATCH { list.take(&mut batch) } else { Ok(()) }
        })?;
        list.take(&mut batch)?;
        rounding.iter().try_for_each(|column| column.check(&set.edges))?;
        ensure!(!list.edges.is_empty(), "{}: it has no rows", set.edges.display());
        Ok(list)
    }

    #[inline(always)]
    fn place(&mut self, id: u64) -> u32 {
        *self.places.entry(id).or_insert_with(|| {
            self.ids.push(id);
            self.ids.len() as u32 - 1
        })
    }

    fn take(&mut self, batch: &mut Vec<(u64, u64, f32)>) -> Result<()> {
        self.edges.try_reserve(batch.len()).context(NO_MEMORY)?;
        let mut previous = None;
        for (pre, post, synapses) in batch.drain(..) {
            // A neuron's rows usually come together.
            let same = previous.filter(|&(id, _)| id == pre);
            let (_, pre) = *previous.insert(same.unwrap_or_else(|| (pre, self.place(pre))));
            let post = self.place(post);
            self.edges.push((pre, post, synapses));
        }
        ensure!(
            self.ids.len() <= MAX_NEURONS,
            "there are more than {MAX_NEURONS} neurons, the limit"
        );
        Ok(())
    }
}

/// A row's number of synapses, and what it says of their sign.
#[inline(always)]
fn read_row(header: &Header<6>, fields: &[Field; 6], synapse_mv: f64) -> Result<(f64, RowSigns)> {
    let [_, _, amount, weight, excitatory, transmitter] = *fields;
    let (synapses, weight) = match header[2].map_or("", |found| found.1) {
        column @ ("weight" | "weight_mv") => {
            let weight = amount.number(column)?;
            (weight.abs() / if column == "weight" { 1.0 } else { synapse_mv }, weight)
        }
        column if weight.is_blank() => (count(amount, column)?, 0.0),
        column => (count(amount, column)?, weight.number("weight")?),
    };
    ensure!(synapses <= MAX_SYNAPSES, "{synapses} synapses is over the limit of {MAX_SYNAPSES}");
    let predicted = match transmitter {
        Field::Blank => None,
        name => Transmitter::named(&name.text())?.map(|known| known.sign),
    };
    let excitatory = stated_sign(excitatory)?;
    Ok((synapses, RowSigns { weight: Sign::of(weight), excitatory, predicted }))
}

#[inline(always)]
fn count(field: Field, column: &str) -> Result<f64> {
    field.whole().map_or_else(|| unusual_count(field, column), |whole| Ok(whole as f64))
}

fn unusual_count(field: Field, column: &str) -> Result<f64> {
    let (count, text) = (field.number(column)?, field.text());
    let grouped = field.is_grouped_by('.');
    ensure!(
        !grouped,
        "{column} is `{text}`, where the point could mark thousands; save plain digits"
    );
    ensure!(count >= 0.0 && count.fract() == 0.0, "{column} is {count}, which is not a count");
    Ok(count)
}

#[inline(always)]
fn stated_sign(field: Field) -> Result<Option<Sign>> {
    let sign = match field {
        field if field.is_blank() => return Ok(None),
        Field::Real(sign) => sign,
        field => field.number("Excitatory")?,
    };
    ensure!(sign.abs() == 1.0, "the column Excitatory or sign is {sign}, and must be 1 or -1");
    Ok(Sign::of(sign))
}

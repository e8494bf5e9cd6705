//! Edge lists, joined to their annotations.

use organism_base::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::annotations;
use super::field::Field;
use super::folder::TableSet;
use super::header::{Column, MAX_NEURONS};
use super::ids::{Rounding, looks_rounded};
use super::rows::read_rows;
use crate::neurons::Neurons;

const COLUMNS: [Column; 4] = [
    Column::required(&["pre_root_id", "pre_pt_root_id", "presynaptic_id", "pre"]),
    Column::required(&["post_root_id", "post_pt_root_id", "postsynaptic_id", "post"]),
    Column::required(&["syn_count", "connectivity", "weight", "weight_mv"]),
    Column::optional(&["excitatory"]),
];
/// The largest connection in FlyWire has 2,405.
const MAX_SYNAPSES: f64 = 1e6;
/// Ids are looked up this many rows at a time, so that the cache misses overlap.
const BATCH: usize = 1024;

/// `(pre, post, synapses)`, a row each, with neurons as places in a list.
type Edges = Vec<(u32, u32, f32)>;

/// Reads a set of tables. `synapse_mv` turns a `weight_mv` column into synapses.
pub fn read_network(set: &TableSet, synapse_mv: f64) -> Result<(Neurons, Edges)> {
    let (list, annotated) =
        rayon::join(|| EdgeList::read(set, synapse_mv), || annotations::read(set));
    let (annotated, EdgeList { ids, mut edges, signed, .. }) = (annotated?, list?);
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
    let inhibits = neurons.inhibitory();
    edges.par_iter_mut().for_each(|(pre, post, synapses)| {
        (*pre, *post) = (places[*pre as usize], places[*post as usize]);
        *synapses *= if !signed && inhibits[*pre as usize] { -1.0 } else { 1.0 };
    });
    Ok((neurons, edges))
}

/// An edge list alone, with its neurons numbered as they are met.
#[derive(Default)]
struct EdgeList {
    ids: Vec<u64>,
    places: FxHashMap<u64, u32>,
    edges: Edges,
    /// Whether the list gave its own signs.
    signed: bool,
}

impl EdgeList {
    fn read(set: &TableSet, synapse_mv: f64) -> Result<Self> {
        let (mut list, mut batch) = (Self::default(), Vec::new());
        let mut rounding = [Rounding::default(), Rounding::default()];
        read_rows(&set.edges, &COLUMNS, |header, &[pre, post, amount, excitatory]| {
            let (synapses, signed) = match header[2].map_or("", |found| found.1) {
                "weight" => (amount.number("weight")?, true),
                "weight_mv" => (amount.number("weight_mv")? / synapse_mv, true),
                column if header[3].is_some() => {
                    (stated_sign(excitatory)? * count(amount, column)?, true)
                }
                column => (count(amount, column)?, false),
            };
            ensure!(
                signed || set.neurons.is_some(),
                "nothing says which connections inhibit: put neurons.csv.gz and classification.csv.gz \
                 beside the file, or give a signed column `weight`"
            );
            ensure!(
                synapses.abs() <= MAX_SYNAPSES,
                "{synapses} synapses is over the limit of {MAX_SYNAPSES}"
            );
            list.signed = signed;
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
        self.edges
            .try_reserve(batch.len())
            .context("there is not enough memory for this many rows")?;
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

fn stated_sign(field: Field) -> Result<f64> {
    let sign = match field {
        Field::Real(sign) => sign,
        field => field.number("Excitatory")?,
    };
    ensure!(sign.abs() == 1.0, "Excitatory is {sign}, and must be 1 or -1");
    Ok(sign)
}

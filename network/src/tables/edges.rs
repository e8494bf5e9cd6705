//! Edge lists, joined to their annotations.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::ids::Rounding;
use super::{Column, Field, MAX_NEURONS, TableSet, annotations, looks_rounded, read_rows};
use crate::connectome::Neurons;

const COLUMNS: [Column; 4] = [
    Column::required(&["pre_root_id", "pre_pt_root_id", "presynaptic_id", "pre"]),
    Column::required(&["post_root_id", "post_pt_root_id", "postsynaptic_id", "post"]),
    Column::required(&["syn_count", "connectivity", "weight", "weight_mv"]),
    Column::optional(&["excitatory"]),
];
/// The largest connection in FlyWire has 2,405.
const MAX_SYNAPSES: f64 = 1e6;

/// `(pre, post, signed synapses)`, a row each, with neurons as places in their list.
pub type Edges = Vec<(u32, u32, f32)>;

/// Reads a set of tables. `synapse_mv` turns a `weight_mv` column into synapses.
pub fn read_network(set: &TableSet, synapse_mv: f64) -> Result<(Neurons, Edges)> {
    let annotated = annotations::read(set)?;
    let inhibits = annotated.as_ref().map(Neurons::inhibitory);
    let mut places = Places::of(annotated.as_ref().map_or(&[], Neurons::ids));
    let (mut edges, mut rounding) = (Edges::new(), [Rounding::default(), Rounding::default()]);
    let mut previous = None;

    read_rows(&set.edges, &COLUMNS, |header, &[pre, post, amount, excitatory]| {
        let pre_id = rounding[0].note(pre.id()?);
        let pre = match previous {
            Some((id, place)) if id == pre_id => place,
            _ => previous.insert((pre_id, places.find(pre_id)?)).1,
        };
        let post = places.find(rounding[1].note(post.id()?))?;
        let synapses = match header[2].map_or("", |found| found.1) {
            "weight" => amount.number("weight")?,
            "weight_mv" => amount.number("weight_mv")? / synapse_mv,
            column => {
                let sign = match (header[3], &inhibits) {
                    (Some(_), _) => stated_sign(excitatory)?,
                    (None, Some(inhibits)) if inhibits.get(pre as usize) == Some(&true) => -1.0,
                    (None, Some(_)) => 1.0,
                    (None, None) => bail!(
                        "nothing says which connections inhibit: put neurons.csv.gz and \
                         classification.csv.gz beside the file, or give a signed column `weight`"
                    ),
                };
                sign * count(amount, column)?
            }
        };
        ensure!(
            synapses.abs() <= MAX_SYNAPSES,
            "{synapses} synapses is over the limit of {MAX_SYNAPSES}"
        );
        edges.try_reserve(1).context("there is not enough memory for this many rows")?;
        edges.push((pre, post, synapses as f32));
        Ok(())
    })?;

    let path = set.edges.display();
    rounding.iter().try_for_each(|column| column.check(&set.edges))?;
    ensure!(!edges.is_empty(), "{path}: it has no rows");
    let Some(neurons) = annotated else { return Ok((Neurons::unlabelled(places.added), edges)) };
    if let Some(example) = places.added.first() {
        let known = neurons.len() as u32;
        let rows = edges.iter().filter(|edge| edge.0.max(edge.1) >= known).count();
        let cause = match places.added.iter().all(|&id| looks_rounded(id)) {
            true => {
                "they all end in zeros, so a spreadsheet has ruined them; go back to the original"
            }
            false => "are the tables from different releases?",
        };
        bail!(
            "{path}: {rows} of {} rows name neurons that are missing from the neurons or \
             classification table beside it ({} ids, such as {example}); {cause}",
            edges.len(),
            places.added.len()
        );
    }
    Ok((neurons, edges))
}

#[inline]
fn count(field: Field, column: &str) -> Result<f64> {
    if let Some(whole) = field.whole() {
        return Ok(whole as f64);
    }
    let (count, text) = (field.number(column)?, field.text());
    let grouped = text.split_once('.').is_some_and(|(_, after)| after.len() == 3);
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

/// Gives each id a place: the annotated ones theirs, and any others the next free one.
struct Places {
    by_id: FxHashMap<u64, u32>,
    added: Vec<u64>,
}

impl Places {
    fn of(ids: &[u64]) -> Self {
        Self { by_id: ids.iter().copied().zip(0..).collect(), added: Vec::new() }
    }

    #[inline]
    fn find(&mut self, id: u64) -> Result<u32> {
        if let Some(&place) = self.by_id.get(&id) {
            return Ok(place);
        }
        let place = self.by_id.len();
        ensure!(place < MAX_NEURONS, "there are more than {MAX_NEURONS} neurons, the limit");
        self.by_id.insert(id, place as u32);
        self.added.push(id);
        Ok(place as u32)
    }
}

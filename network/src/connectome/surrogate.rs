//! A stand-in for the connectome that needs no download, generated from `surrogate.txt` and a seed.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::{Key, Labels, Neurons};
use crate::{Graph, Stream};

const TABLE: &str = include_str!("surrogate.txt");
/// Its size by default.
const NEURONS: usize = 50_000;
const CONNECTIONS: usize = 1_571_646;
const SIZES: Range<usize> = 2_400..2_000_001;
/// FlyWire's tables leave out weaker connections.
const FEWEST_SYNAPSES: usize = 5;

struct Population {
    /// Its row of the table.
    fields: Vec<&'static str>,
    bulk: bool,
    /// Its neurons on each side.
    cells: [Range<u32>; 2],
}

/// Above the default size each neuron keeps its number of connections; below it, the density stays.
pub fn generate(count: Option<usize>, seed: u64) -> Result<(Neurons, Graph)> {
    let count = count.unwrap_or(NEURONS);
    ensure!(
        SIZES.contains(&count),
        "the surrogate has {} to {} neurons",
        SIZES.start,
        SIZES.end - 1
    );
    let rows = TABLE.lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split_whitespace().collect()).collect();
    let (populations, bulk_scale) = lay_out(rows.iter().filter(|row| row.len() == 7), count)?;
    let neurons = label(&populations, count);
    // Ids count the neurons as the table lays them out, which is not how a network numbers them.
    let mut places = vec![0; count];
    neurons.ids().iter().zip(0..).for_each(|(&id, place)| places[id as usize - 1] = place);
    let (inhibits, placed) = (neurons.inhibitory(), |cells: &Range<u32>| {
        places[cells.start as usize..cells.end as usize].to_vec()
    });
    let find =
        |name| populations.iter().find(|p| p.fields[0] == name).context("unknown population");

    let total = (CONNECTIONS * count / NEURONS) * count.min(NEURONS) / NEURONS;
    let mut edges = Vec::with_capacity(total);
    let projections: Vec<_> = rows.iter().filter(|row| row.len() == 4).collect();
    for (at, row) in projections.iter().enumerate() {
        let (from, to, mean): (_, _, usize) = (find(row[0])?, find(row[1])?, row[3].parse()?);
        let thinning = match (from.bulk, to.bulk) {
            (_, true) => bulk_scale.min(1.0),
            (true, false) => 1.0 / bulk_scale.max(1.0),
            (false, false) => 1.0,
        };
        for side in 0..2 {
            let (sources, mut pool) = (placed(&from.cells[side]), placed(&to.cells[side]));
            let connections = match at + 1 == projections.len() {
                true => total.saturating_sub(edges.len()) / (2 - side),
                false => (row[2].parse::<f64>()? * thinning * sources.len() as f64) as usize,
            };
            let mut stream = Stream::new(seed, side as u64, &row[..2].join(" "));
            for (place, &source) in sources.iter().enumerate() {
                let share =
                    connections * (place + 1) / sources.len() - connections * place / sources.len();
                let sign = if inhibits[source as usize] { -1.0 } else { 1.0 };
                // A shuffle, stopped early, draws targets without repeats.
                let (mut drawn, wanted) = (0, edges.len() + share);
                while edges.len() < wanted && drawn < pool.len() {
                    let pick = drawn + stream.below(pool.len() - drawn);
                    pool.swap(drawn, pick);
                    let spread = mean.saturating_sub(FEWEST_SYNAPSES).min(mean / 2);
                    let synapses = mean - spread + stream.below(2 * spread + 1);
                    if pool[drawn] != source {
                        edges.push((source, pool[drawn], sign * synapses as f32));
                    }
                    drawn += 1;
                }
            }
        }
    }
    Ok((neurons, Graph::from_edges(count, &edges, |_| true)))
}

/// The populations, which have `count` neurons in all, and the factor by which bulk has grown.
fn lay_out<'a>(
    rows: impl Iterator<Item = &'a Vec<&'static str>>,
    count: usize,
) -> Result<(Vec<Population>, f64)> {
    let sized =
        rows.map(|row| Ok((row, row[1].trim_end_matches('*').parse()?, row[1].ends_with('*'))));
    let sized: Vec<(_, usize, bool)> = sized.collect::<Result<_>>()?;
    let total = |bulk| 2 * sized.iter().filter(|row| row.2 == bulk).map(|row| row.1).sum::<usize>();
    let (room, bulk_total) = (count - total(false), total(true));
    let (mut next, mut bulk_so_far) = (0, 0);
    let population = |&(row, size, bulk): &(&Vec<&'static str>, usize, bool)| {
        let cells = [(); 2].map(|()| {
            let before = bulk_so_far * room / bulk_total;
            bulk_so_far += if bulk { size } else { 0 };
            let size = if bulk { bulk_so_far * room / bulk_total - before } else { size } as u32;
            next += size;
            next - size..next
        });
        Population { fields: row.clone(), bulk, cells }
    };
    Ok((sized.iter().map(population).collect(), room as f64 / bulk_total as f64))
}

/// Ids count from 1, so that none can be taken for a FlyWire root id.
fn label(populations: &[Population], count: usize) -> Neurons {
    let mut labels = Key::ALL.map(|_| Labels::default());
    let mut codes = Key::ALL.map(|_| Vec::with_capacity(count));
    for Population { fields, cells, .. } in populations {
        for (side, cells) in ["left", "right"].into_iter().zip(cells) {
            for cell_type in fields[6].split('|').cycle().take(cells.len()) {
                for key in Key::ALL {
                    let text = match key {
                        Key::SuperClass => fields[2],
                        Key::Class => fields[3],
                        Key::SubClass => fields[4],
                        Key::Transmitter => fields[5],
                        Key::Type => cell_type,
                        Key::Side => side,
                        Key::OtherTypes => "",
                    };
                    codes[key as usize]
                        .push(labels[key as usize].code(text.trim_start_matches('-')));
                }
            }
        }
    }
    let columns =
        Key::ALL.map(|key| (&labels[key as usize], std::mem::take(&mut codes[key as usize])));
    Neurons::new((1..=count as u64).collect(), columns)
}

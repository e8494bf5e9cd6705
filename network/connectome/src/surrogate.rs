//! A stand-in for the connectome that needs no download, generated from `surrogate.txt` and a seed.

use std::ops::Range;

use organism_base::{Context, Result, ensure};
use organism_kernel::{Graph, Stream};

use crate::neurons::{Key, Labels, Neurons};

const TABLE: &str = include_str!("surrogate.txt");
/// Its size by default.
const NEURONS: usize = 50_000;
const CONNECTIONS: usize = 1_571_646;
const SIZES: Range<usize> = 2_400..2_000_001;
/// FlyWire's tables leave out weaker connections.
const FEWEST_SYNAPSES: usize = 5;

/// A row of the table's first half.
struct Population {
    name: &'static str,
    /// On each side, at the default size.
    size: usize,
    bulk: bool,
    super_class: &'static str,
    class: &'static str,
    sub_class: &'static str,
    transmitter: &'static str,
    /// Between bars.
    types: &'static str,
    /// Its neurons on each side, once it is laid out.
    cells: [Range<u32>; 2],
}

/// A row of the table's second half.
struct Projection {
    from: &'static str,
    to: &'static str,
    targets_per_cell: f64,
    mean_synapses: usize,
}

fn read_table() -> Result<(Vec<Population>, Vec<Projection>)> {
    let (mut populations, mut projections) = (Vec::new(), Vec::new());
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, size, super_class, class, sub_class, transmitter, types] => {
                populations.push(Population {
                    name,
                    size: size.trim_end_matches('*').parse().context(line)?,
                    bulk: size.ends_with('*'),
                    super_class,
                    class,
                    sub_class,
                    transmitter,
                    types,
                    cells: [0..0, 0..0],
                })
            }
            [from, to, targets, synapses] => projections.push(Projection {
                from,
                to,
                targets_per_cell: targets.parse().context(line)?,
                mean_synapses: synapses.parse().context(line)?,
            }),
            _ => {}
        }
    }
    Ok((populations, projections))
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
    let (mut populations, projections) = read_table()?;
    let bulk_scale = lay_out(&mut populations, count);
    let neurons = label(&populations, count);
    // Ids count the neurons as the table lays them out, which is not how a network numbers them.
    let mut places = vec![0; count];
    neurons.ids().iter().zip(0..).for_each(|(&id, place)| places[id as usize - 1] = place);
    let (inhibits, placed) = (neurons.inhibitory(), |cells: &Range<u32>| {
        places[cells.start as usize..cells.end as usize].to_vec()
    });
    let find = |name| populations.iter().find(|p| p.name == name).context("unknown population");

    let total = (CONNECTIONS * count / NEURONS) * count.min(NEURONS) / NEURONS;
    let mut edges = Vec::with_capacity(total);
    for (at, projection) in projections.iter().enumerate() {
        let (from, to) = (find(projection.from)?, find(projection.to)?);
        let mean = projection.mean_synapses;
        let thinning = match (from.bulk, to.bulk) {
            (_, true) => bulk_scale.min(1.0),
            (true, false) => 1.0 / bulk_scale.max(1.0),
            (false, false) => 1.0,
        };
        for side in 0..2 {
            let (sources, mut pool) = (placed(&from.cells[side]), placed(&to.cells[side]));
            let connections = match at + 1 == projections.len() {
                true => total.saturating_sub(edges.len()) / (2 - side),
                false => (projection.targets_per_cell * thinning * sources.len() as f64) as usize,
            };
            let mut stream = Stream::new(seed, side as u64, &format!("{} {}", from.name, to.name));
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

/// Gives the populations `count` neurons in all. Returns the factor by which bulk has grown.
fn lay_out(populations: &mut [Population], count: usize) -> f64 {
    let total = |bulk: bool| -> usize {
        populations.iter().filter(|own| own.bulk == bulk).map(|own| 2 * own.size).sum()
    };
    let (room, bulk_total) = (count - total(false), total(true));
    let (mut next, mut bulk_so_far) = (0, 0);
    for Population { size, bulk, cells, .. } in populations {
        for side in cells {
            let before = bulk_so_far * room / bulk_total;
            bulk_so_far += if *bulk { *size } else { 0 };
            let size = if *bulk { bulk_so_far * room / bulk_total - before } else { *size } as u32;
            *side = next..next + size;
            next += size;
        }
    }
    room as f64 / bulk_total as f64
}

/// Ids count from 1, so that none can be taken for a FlyWire root id.
fn label(populations: &[Population], count: usize) -> Neurons {
    let mut labels = Key::ALL.map(|_| Labels::default());
    let mut codes = Key::ALL.map(|_| Vec::with_capacity(count));
    for population in populations {
        for (side, cells) in ["left", "right"].into_iter().zip(&population.cells) {
            for cell_type in population.types.split('|').cycle().take(cells.len()) {
                for key in Key::ALL {
                    let text = match key {
                        Key::SuperClass => population.super_class,
                        Key::Class => population.class,
                        Key::SubClass => population.sub_class,
                        Key::Transmitter => population.transmitter,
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

//! From an audit's conditions to interventions.

use std::collections::BTreeMap;

use organism_base::{Context, Result};
use organism_harness::{Effect, Intervention, Scope, Target, Timing, graded};
use organism_kernel::Stream;
use organism_scenarios::{Rig, noise_of};

use super::condition::Condition;
use super::design::Design;
use super::request::{circuit, organ};

pub struct Targets<'a> {
    pub scope: Scope<'a>,
    /// By organ: all of it, cut or driven as the design says.
    organs: BTreeMap<String, Intervention>,
}

impl<'a> Targets<'a> {
    pub fn new(rig: &'a Rig, design: &Design) -> Result<Self> {
        let (scope, manner) = (circuit(rig)?.scope(), design.manner);
        let timing = manner.when.timing(rig.experiment.seconds(design.steps))?;
        let resolve = |(name, rate_hz): (&String, Option<f64>)| {
            let organ = organ(rig, name)?;
            let activate = |rate_hz| Effect::Activate {
                rate_hz,
                mode: manner.mode,
                noise: noise_of(&organ.cells),
            };
            let intervention = Intervention {
                target: scope.target(&organ)?,
                effect: rate_hz.map_or(Effect::Scale(manner.scale), activate),
                timing,
            };
            rig.experiment
                .check_effect(&intervention, scope)
                .with_context(|| format!("{name:.80}"))?;
            Ok((name.clone(), intervention))
        };
        let lesions = design.conditions.iter().filter_map(|condition| match condition {
            Condition::Lesion { organ, activate_hz, .. } => Some((organ, *activate_hz)),
            _ => None,
        });
        let named: BTreeMap<_, _> = lesions
            .chain(design.active_types.values().flatten().map(|selector| (selector, None)))
            .collect();
        Ok(Self { scope, organs: named.into_iter().map(resolve).collect::<Result<_>>()? })
    }

    /// What a condition does on one seed. A matched lesion needs the intact trial's spike `counts`.
    pub fn of(
        &self,
        condition: &Condition,
        seed: u64,
        counts: &[u32],
    ) -> Result<Vec<Intervention>> {
        let (ports, neurons) = (self.scope.ports, self.scope.connectome.neurons.len() as u32);
        let organ = |name: &String| {
            self.organs.get(name).with_context(|| format!("the audit has no organ {name}"))
        };
        let all_but = |is_kept: &dyn Fn(u32) -> bool| {
            Target::of_cells((0..neurons).filter(|&cell| !is_kept(cell)).collect())
        };
        let cut = |target| {
            vec![Intervention { target, effect: Effect::Scale(0.0), timing: Timing::default() }]
        };
        let like = |name, target: &dyn Fn(&Target) -> Target| {
            organ(name)
                .map(|whole| vec![Intervention { target: target(&whole.target), ..whole.clone() }])
        };
        Ok(match condition {
            Condition::Intact | Condition::Rewired { .. } | Condition::ChosenAgain { .. } => {
                Vec::new()
            }
            Condition::Lesion { organ, fraction, .. } => {
                like(organ, &|whole| graded(whole, *fraction, seed))?
            }
            Condition::Combination { organs } => {
                organs.iter().map(|name| organ(name).cloned()).collect::<Result<_>>()?
            }
            Condition::ExceptPorts { organ, .. } => like(organ, &|whole| {
                Target::of_cells(
                    whole.cells.iter().copied().filter(|&cell| !ports.contains(cell)).collect(),
                )
            })?,
            Condition::CellsAlone { organ } => {
                like(organ, &|whole| Target::of_cells(whole.cells.clone()))?
            }
            Condition::RandomLesion { like: organ, .. } => like(organ, &|whole| {
                graded(&all_but(&|_| false), whole.cells.len() as f64 / f64::from(neurons), seed)
            })?,
            Condition::Matched { like: organ, .. } => like(organ, &|whole| {
                Target::of_cells(matched(&whole.cells, counts, |cell| ports.contains(cell), seed))
            })?,
            Condition::NoBrain => cut(all_but(&|_| false)),
            Condition::DirectWire => cut(Target { network: true, ..all_but(&|_| false) }),
            Condition::PortsOnly => cut(all_but(&|cell| ports.contains(cell))),
            Condition::Only { keep } => {
                let kept = self.scope.select(keep)?;
                cut(all_but(&|cell| kept.binary_search(&cell).is_ok()))
            }
        })
    }
}

/// For each of `cells`, another neuron at random whose count of spikes is within a factor of two of
/// its own, and which is a port only if it is. Where those run out, the nearest in activity stand
/// in. The most active choose first.
fn matched(cells: &[u32], counts: &[u32], is_port: impl Fn(u32) -> bool, seed: u64) -> Vec<u32> {
    // Ports' bands lie so far from the others' that they mix only as a last resort.
    const PORTS: usize = 100;
    let band = |cell: u32| {
        (u32::BITS - counts[cell as usize].leading_zeros()) as usize
            + PORTS * usize::from(is_port(cell))
    };
    let mut others: Vec<u32> =
        (0..counts.len() as u32).filter(|cell| cells.binary_search(cell).is_err()).collect();
    Stream::new(seed, 0, "matched lesion").shuffle(&mut others);
    let mut pools = vec![Vec::new(); PORTS + u32::BITS as usize + 1];
    others.into_iter().for_each(|cell| pools[band(cell)].push(cell));

    let mut wanted: Vec<usize> = cells.iter().map(|&cell| band(cell)).collect();
    wanted.sort_unstable_by(|a, b| b.cmp(a));
    let draw = |band: usize| {
        let nearest = (0..pools.len())
            .filter(|&own| !pools[own].is_empty())
            .min_by_key(|own| own.abs_diff(band))?;
        pools[nearest].pop()
    };
    let mut drawn: Vec<u32> = wanted.into_iter().filter_map(draw).collect();
    drawn.sort_unstable();
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matched_lesion_has_as_many_cells_and_as_much_activity_although_most_cells_are_silent() {
        let mut random = Stream::new(1, 1, "counts");
        let counts: Vec<u32> = (0..20_000)
            .map(|cell| if cell < 60 || cell % 16 == 0 { 1 << random.below(9) } else { 0 })
            .collect();
        let organ: Vec<u32> = (0..100).collect();
        let activity = |cells: &[u32]| cells.iter().map(|&cell| counts[cell as usize]).sum::<u32>();
        let is_port = |cell: u32| cell.is_multiple_of(5);
        let drawn = matched(&organ, &counts, is_port, 1);
        assert_eq!(drawn.iter().filter(|&&cell| is_port(cell)).count(), 20);
        assert_eq!((drawn.len(), activity(&drawn)), (organ.len(), activity(&organ)));
        assert!(drawn[0] >= 100 && drawn != matched(&organ, &counts, is_port, 2));
    }
}

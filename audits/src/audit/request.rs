//! From what a user asks for to the design of an audit.

use std::collections::{BTreeMap, BTreeSet};

use organism_base::{Context, Result, ensure, suggest};
use organism_connectome::{Origin, Rewiring};
use organism_harness::{Circuit, Measure, Mode, Organ, Target, Window, check_fraction};
use organism_kernel::{Fingerprint, MAX_RATE_HZ};
use organism_scenarios::Rig;

use super::condition::Condition;
use super::design::{Design, Manner};
use crate::replay::Replay;
use crate::statistics::Version;
use crate::study::trial::{measures_for, with_ids};

/// What a user asks for. Empty lists and `None` mean the defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Enough for the number of rows, if not given; with `animals`, one for each.
    pub seeds: Option<u32>,
    pub animals: Option<u32>,
    pub steps: Option<u32>,
    /// Names of organs, selectors, or connections as `SELECTOR -> SELECTOR`.
    pub organs: Vec<String>,
    pub situations: Vec<String>,
    pub checkpoints: Vec<u64>,
    pub every_checkpoint: bool,
    pub fractions: Vec<f64>,
    pub activate_hz: Option<f64>,
    pub screen: bool,
    pub controls: bool,
    pub shapley: bool,
    pub measures: Vec<Measure>,
    pub window: Option<Window>,
    pub manner: Manner,
}

pub fn circuit(rig: &Rig) -> Result<&Circuit> {
    rig.circuit()
        .context("an audit cuts parts of the connectome, and this run has an outside controller")
}

/// An organ of the experiment, a selector's cells, or the connections between two selectors'.
pub fn organ(rig: &Rig, name: &str) -> Result<Organ> {
    let organs = &rig.experiment.organs;
    ensure!(
        organs.contains_key(name) || name.contains('='),
        "there is no organ `{name}` (cells take a selector, such as type={name}){}",
        suggest(name, organs.keys())
    );
    Ok(organs.get(name).cloned().unwrap_or_else(|| Organ::parse(name)))
}

fn target(rig: &Rig, name: &str) -> Result<Target> {
    circuit(rig)?.scope().target(&organ(rig, name)?)
}

fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

/// Each name once. One that has commas is a list of names, unless it stands `whole`.
fn names(given: &[String], whole: impl Fn(&str) -> bool) -> Vec<String> {
    distinct(
        given
            .iter()
            .flat_map(|name| name.splitn(if whole(name) { 1 } else { usize::MAX }, ','))
            .map(String::from),
    )
}

impl Design {
    /// A screen's `active_types` are found afterwards, from its intact trials.
    pub fn new(replay: &Replay, request: &Request) -> Result<Self> {
        let (rig, experiment) = (replay.rig, &replay.rig.experiment);
        circuit(rig)?;
        let Request { activate_hz, .. } = *request;
        let fractions = if request.fractions.is_empty() {
            vec![1.0]
        } else {
            distinct(request.fractions.clone())
        };
        ensure!(
            fractions.iter().all(|share| (0.0..=1.0).contains(share)),
            "a fraction is from 0 to 1"
        );
        ensure!(
            activate_hz.is_none_or(|hz| (0.0..=MAX_RATE_HZ).contains(&hz)),
            "--activate takes 0 to {MAX_RATE_HZ} Hz"
        );
        ensure!(
            activate_hz.is_some() || request.manner.mode == Mode::Excite,
            "--mode goes with --activate"
        );
        ensure!(
            activate_hz.is_none() || request.manner.scale == 0.0,
            "give --scale or --activate, and not both"
        );
        let plain = fractions == [1.0] && activate_hz.is_none();
        ensure!(
            plain || !request.shapley && !request.screen,
            "--shapley and --screen cut whole organs; leave out --fraction and --activate"
        );

        let mut organs = names(&request.organs, |name| {
            name.contains('=') || experiment.organs.contains_key(name)
        });
        let can_grade = |organ: &str| target(rig, organ).map(|target| target.is_only_cells());
        if organs.is_empty() && !request.screen {
            organs = experiment.organ_names().into_iter().cloned().collect();
            organs.retain(|organ| plain || can_grade(organ).unwrap_or(true));
            let can_scale = |organ: &Organ| !organ.reinforcement && !organ.motors && !organ.network;
            organs.retain(|organ| {
                request.manner.scale == 0.0 || can_scale(&experiment.organs[organ])
            });
        }
        let mut conditions = vec![Condition::Intact];
        for organ in &organs {
            ensure!(
                can_grade(organ)? || plain,
                "--fraction and --activate need an organ that is only cells, and {organ} is not; give a selector"
            );
            let whole = target(rig, organ)?;
            fractions
                .iter()
                .try_for_each(|&fraction| check_fraction(&whole, fraction))
                .with_context(|| format!("{organ:.80}"))?;
            conditions.extend(fractions.iter().map(|&fraction| Condition::Lesion {
                organ: organ.clone(),
                fraction,
                activate_hz,
            }));
        }
        ensure!(
            conditions.len() > 1 || request.screen,
            "this experiment has no organs; name some cells with --organ"
        );
        conditions.extend(controls(rig, &organs, request)?);
        ensure!(
            request.animals.is_none()
                || !request.every_checkpoint && request.checkpoints.iter().all(|&block| block == 0),
            "other animals have not lived through this run, so --animals takes only --checkpoint 0"
        );
        ensure!(request.animals != Some(0), "--animals takes 1 to 10000");
        let situations = match request.situations.is_empty() {
            true => experiment.scheduled_situations().into_iter().map(String::from).collect(),
            false => names(&request.situations, |name| experiment.situations.contains_key(name)),
        };
        situations.iter().try_for_each(|name| experiment.playable(name).map(drop))?;
        experiment.check_tested(&request.measures, situations.iter().map(String::as_str))?;

        let mut design = Self {
            connectome: if replay.run.manifest.connectome == Some(Origin::Surrogate) {
                "surrogate"
            } else {
                "tables"
            }
            .into(),
            altered: experiment.is_altered(),
            seeds: request.animals.map_or(request.seeds.unwrap_or(10), |animals| {
                animals.saturating_mul(request.seeds.unwrap_or(1))
            }),
            seeds_chosen: request.seeds.is_none() && request.animals.is_none(),
            animals: request.animals,
            open_loop: false,
            steps: request.steps.unwrap_or(experiment.steps_per_block),
            checkpoints: checkpoints(replay, request)?,
            shapley: request.shapley,
            screen: request.screen,
            active_types: BTreeMap::new(),
            statistics: Version::LATEST,
            measures: measures_for(&request.measures),
            gauges: with_ids(&measures_for(&request.measures))?,
            window: request.window,
            manner: request.manner,
            touched: BTreeMap::new(),
            organs,
            situations,
            conditions,
        };
        design.choose_seeds();
        design.check_limits()?;
        if design.shapley {
            let combinations =
                design.combinations().filter(|cut| matches!(cut, Condition::Combination { .. }));
            design.conditions.extend(combinations.collect::<Vec<_>>());
        }
        design.check_limits()?;
        Ok(design)
    }
}

/// Those that tell the wiring's doing from ours, and with `--controls` the null models.
fn controls(rig: &Rig, organs: &[String], request: &Request) -> Result<Vec<Condition>> {
    let (activate_hz, mut controls, mut matched) = (request.activate_hz, Vec::new(), Vec::new());
    for organ in organs {
        let Target { cells, signals, reinforcement, motors, network, .. } = target(rig, organ)?;
        if cells.iter().any(|&cell| circuit(rig).is_ok_and(|circuit| circuit.ports.contains(cell)))
        {
            controls.push(Condition::ExceptPorts { organ: organ.clone(), activate_hz });
        }
        if !cells.is_empty() {
            controls.extend(
                (!signals.is_empty() || reinforcement || motors || network)
                    .then(|| Condition::CellsAlone { organ: organ.clone() }),
            );
            matched.push(Condition::Matched { like: organ.clone(), activate_hz });
        }
    }
    controls.extend([Condition::DirectWire, Condition::PortsOnly]);
    if request.controls {
        controls.push(Condition::NoBrain);
        controls.extend(
            [Rewiring::Degrees, Rewiring::SuperClasses]
                .map(|keeping| Condition::Rewired { keeping }),
        );
        controls.extend(
            [Rewiring::None, Rewiring::SuperClasses]
                .map(|keeping| Condition::ChosenAgain { keeping }),
        );
        controls.extend(matched);
    }
    Ok(controls)
}

fn checkpoints(replay: &Replay, request: &Request) -> Result<Vec<(u64, Fingerprint)>> {
    let blocks: BTreeSet<u64> = match (request.every_checkpoint, &request.checkpoints[..]) {
        _ if request.animals.is_some() => [0].into(),
        (true, _) => replay.checkpoints().chain([0]).collect(),
        (false, []) => replay.checkpoints().next_back().into_iter().chain([0]).collect(),
        (false, chosen) => chosen.iter().copied().chain(request.controls.then_some(0)).collect(),
    };
    let tied = |block: u64| {
        let known = || replay.checkpoints().map(|block| format!(", {block}")).collect::<String>();
        ensure!(
            block == 0 || replay.checkpoints().any(|own| own == block),
            "there is no checkpoint at block {block}; there are 0{:.300}",
            known()
        );
        Ok((block, replay.ledger.row(block).map_or(replay.run.chain_start(), |row| row.chain)))
    };
    blocks.into_iter().map(tied).collect()
}

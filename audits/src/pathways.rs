//! Which neurons carry a signal from one set of cells to another?
//!
//! The intact brain's spikes rank the candidates. An audit then cuts the best of them, and silences
//! all but a few. Its trials get the intact trials' senses, so that a body which has lost its way
//! does not change what the sources are told.

mod flow;

use organism_base::{Result, Watcher, ensure};
use organism_harness::Measure;
use serde::Serialize;

use self::flow::Flow;
pub use self::flow::{Link, Relay, SOURCES, TARGETS};
use crate::audit::request::circuit;
use crate::audit::{Audit, Bench, Condition, Design, Effect, Request as AuditRequest};
use crate::replay::Replay;
use crate::shard::Shard;
use crate::statistics::mean;

/// How many types and connections are listed.
const LISTED: usize = 40;
/// A set of types suffices if it gives this share of what the sources give.
const ENOUGH: f64 = 0.8;
const MAX_SET: usize = 16;

/// What to trace.
#[derive(Clone, Debug)]
pub struct Request {
    /// A selector of the sources.
    pub from: String,
    /// A selector of the targets.
    pub to: String,
    /// In which the spikes are counted.
    pub situation: String,
    /// Its block; 0 is a fresh organism.
    pub checkpoint: u64,
    /// How many types, and how many connections, are confirmed by cutting.
    pub top: usize,
    /// Enough for the tests, if not given.
    pub seeds: Option<u32>,
    /// Of its audit. By default `pathways`, or the first such name that is free.
    pub name: Option<String>,
}

/// What carries it.
#[derive(Debug, Serialize)]
pub struct Pathways {
    /// The audit that holds the cuts.
    pub audit: String,
    /// As it was asked for.
    pub from: String,
    /// Likewise.
    pub to: String,
    /// Likewise.
    pub situation: String,
    /// For each cut.
    pub seeds: u32,
    /// The targets' mean rate, intact.
    pub intact_hz: f64,
    /// The same with the sources silenced.
    pub without_sources_hz: f64,
    /// The most important first.
    pub types: Vec<Ranked<Relay>>,
    /// Likewise.
    pub connections: Vec<Ranked<Link>>,
    /// `None` if the sources do not raise the targets' rate.
    pub sufficient: Option<Sufficient>,
}

/// A type or a connection, and what cutting it does to the targets' rate, if that was tried.
#[derive(Debug, Serialize)]
pub struct Ranked<T> {
    /// Which it is, and what it delivers.
    #[serde(flatten)]
    pub own: T,
    /// Its row of the audit.
    pub cut: Option<Effect>,
}

/// The types that are left when all other neurons but the sources and targets are silenced.
#[derive(Debug, Serialize)]
pub struct Sufficient {
    /// None of them can be left out. It is empty if the direct connections are enough.
    pub types: Vec<String>,
    /// The targets' mean rate with only those.
    pub rate_hz: f64,
    /// The same with the sources silenced too.
    pub without_sources_hz: f64,
    /// Whether the gap is 80% of what the sources add in the whole brain. If not, no small set was found.
    pub suffices: bool,
}

/// Ranks, cuts and searches. The cuts are stored as an audit of the run.
pub fn pathways(replay: &Replay, request: &Request, watcher: &dyn Watcher) -> Result<Pathways> {
    let Request { from, to, situation, top, .. } = request;
    let measure = Measure::Rate(to.clone());
    let design = |organs: Vec<String>, only: Option<[Condition; 2]>| -> Result<Design> {
        let asked = AuditRequest {
            organs,
            situations: vec![situation.clone()],
            checkpoints: vec![request.checkpoint],
            measures: vec![measure.clone()],
            seeds: request.seeds,
            ..AuditRequest::default()
        };
        let mut design = Design { open_loop: true, ..Design::new(replay, &asked)? };
        design.conditions.retain(|condition| !condition.is_control());
        design.conditions.extend(only.into_iter().flatten());
        Ok(design)
    };
    let scope = circuit(replay.rig)?.scope();
    let [sources, targets] =
        [from, to].map(|selector| scope.select(std::slice::from_ref(selector)));
    let (sources, targets) = (sources?, targets?);
    ensure!(
        sources.iter().all(|cell| targets.binary_search(cell).is_err()),
        "--from and --to have cells in common"
    );

    let pilot = design(vec![from.clone()], None)?;
    ensure!(pilot.situations.len() == 1, "give one situation");
    let bench = Bench::new(replay, &pilot)?;
    let flow = Flow::measure(replay, &bench, &pilot, [&sources, &targets], watcher)?;
    let (mut relays, mut links) = flow.ranked([from, to]);
    relays.truncate(LISTED);
    links.truncate(LISTED);

    let rate_hz = |condition| {
        bench
            .try_out(condition)
            .map(|trials| mean(&Vec::from_iter(trials.iter().map(|trial| trial.values[0]))))
    };
    // With the sources and without, since the targets may have a drive of their own.
    let only = |set: &[&Relay]| {
        let keep: Vec<String> = [from, to]
            .into_iter()
            .chain(set.iter().map(|relay| &relay.selector))
            .cloned()
            .collect();
        [keep.clone(), keep[1..].into()].map(|keep| Condition::Only { keep })
    };
    let passed_hz = |set: &[&Relay]| {
        let [with, without] = only(set);
        Result::<_>::Ok(rate_hz(with)? - rate_hz(without)?)
    };
    let given_hz = rate_hz(Condition::Intact)? - rate_hz(Condition::cutting(vec![from.clone()]))?;
    let set = (given_hz > 0.0)
        .then(|| smallest_set(&relays, |set| Ok(passed_hz(set)? >= ENOUGH * given_hz)))
        .transpose()?;

    let cuts = relays
        .iter()
        .take(*top)
        .map(|relay| &relay.selector)
        .chain(links.iter().take(*top).map(|link| &link.selector));
    let design =
        design([from].into_iter().chain(cuts).cloned().collect(), set.as_deref().map(only))?;
    let audit =
        Audit::of_design(replay, request.name.as_deref(), "pathways", &design, true, watcher)?;
    audit.compute(replay, Shard::WHOLE, watcher)?;
    let effects = audit.merge(1)?.effects;

    let (without, kept) = (&effects[0], &effects[effects.len().saturating_sub(2)..]);
    let cut = |selector: &String| effects.iter().find(|row| row.organ == *selector).cloned();
    let sufficient = set.map(|set| Sufficient {
        types: set.iter().map(|relay| relay.cell_type.clone()).collect(),
        rate_hz: kept[0].cut,
        without_sources_hz: kept[1].cut,
        suffices: kept[0].cut - kept[1].cut >= ENOUGH * -without.effect,
    });
    Ok(Pathways {
        audit: audit.name,
        from: from.clone(),
        to: to.clone(),
        situation: situation.clone(),
        seeds: design.seeds,
        intact_hz: without.intact,
        without_sources_hz: without.cut,
        types: relays.into_iter().map(|own| Ranked { cut: cut(&own.selector), own }).collect(),
        connections: links.into_iter().map(|own| Ranked { cut: cut(&own.selector), own }).collect(),
        sufficient,
    })
}

/// Adds the types that pass excitation on, in order of rank, until they suffice, and then drops each
/// that is not needed. If they never do, it gives all that were tried.
fn smallest_set(
    relays: &[Relay],
    suffices: impl Fn(&[&Relay]) -> Result<bool>,
) -> Result<Vec<&Relay>> {
    let (mut candidates, mut set) =
        (relays.iter().filter(|relay| relay.share > 0.0).take(MAX_SET), Vec::new());
    while !suffices(&set)? {
        let Some(next) = candidates.next() else { return Ok(set) };
        set.push(next);
    }
    for at in (0..set.len().saturating_sub(1)).rev() {
        let without = [&set[..at], &set[at + 1..]].concat();
        if suffices(&without)? {
            set = without;
        }
    }
    Ok(set)
}

//! The figure of what a timed intervention does to the body.

use organism_audits::Replay;
use organism_base::Result;
use organism_harness::world::Place;
use organism_harness::{Detail, Timing, Trace};
use organism_kernel::TICKS_PER_S;

use crate::charts::{Lines, Series};
use crate::figure::Figure;
use crate::palette::BLUE;

const MAX_BLOCKS: usize = 6;
/// Only this many of a run's first blocks are looked through.
const SEARCHED_BLOCKS: u64 = 2000;
const MAX_PULSES: usize = 100;
/// About a stride, within which the gait sways the body.
const SMOOTHING_S: f64 = 0.32;

/// Speed and turning in the first block of each situation that has one.
pub fn figure(replay: &Replay) -> Result<Option<Figure>> {
    let (rig, mut chosen) = (replay.rig, Vec::<(u64, Vec<Timing>)>::new());
    if !rig.has_body() || !rig.experiment.is_altered() {
        return Ok(None);
    }
    let situation = |block| rig.experiment.slot(block).situation;
    for block in 1..=replay.ledger.blocks().min(SEARCHED_BLOCKS) {
        if chosen.len() < MAX_BLOCKS
            && chosen.iter().all(|(other, _)| situation(*other) != situation(block))
        {
            let timings = rig
                .plan(block)?
                .conditions
                .interventions
                .into_iter()
                .map(|intervention| intervention.timing);
            let timings: Vec<Timing> =
                timings.filter(|timing| *timing != Timing::default()).collect();
            chosen.extend((!timings.is_empty()).then_some((block, timings)));
        }
    }
    let blocks: Vec<u64> = chosen.iter().map(|(block, _)| *block).collect();
    let traces =
        replay.map(&blocks, Detail::overview(rig.experiment.steps_per_block), |_, _, trace| {
            Ok(trace)
        })?;
    let mut panels = Vec::new();
    for ((block, timings), trace) in chosen.iter().zip(&traces) {
        let shaded: Vec<_> =
            timings.iter().flat_map(|timing| stretches(timing, rig.experiment.block_s())).collect();
        let title = &format!("block {block}: {}", situation(*block));
        for (y_label, of) in [
            ("speed (m/s)", Place::speed_m_s as Rate),
            ("turning to the left (°/s)", Place::turn_deg_s),
        ] {
            let series = vec![Series::new(BLUE, smoothed(trace, of))];
            panels.push(
                Lines {
                    title,
                    x_label: "time (s)",
                    y_label,
                    series,
                    y_includes: &[0.0],
                    mark: None,
                    shaded: &shaded,
                }
                .draw()?,
            );
        }
    }
    let caption = format!(
        "The first such block of up to {MAX_BLOCKS} situations. An intervention is on where it is shaded; a train of over {MAX_PULSES} pulses is shaded whole. Each point is a mean over {SMOOTHING_S} s around it."
    );
    Ok((!panels.is_empty()).then(|| {
        Figure::new("interventions", "Motion during timed interventions", &caption, panels)
    }))
}

type Rate = fn(Place, Place, f64) -> f64;

fn smoothed(trace: &Trace, of: Rate) -> Vec<(f64, f64)> {
    let (step_s, rows) = (trace.columns.step_s, trace.places.len());
    let values: Vec<f64> = trace.places.iter().map(|&[now, next]| of(now, next, step_s)).collect();
    let half = (SMOOTHING_S / 2.0 / (step_s * trace.every as f64)).round() as usize;
    let point = |row: usize| {
        let near = &values[row.saturating_sub(half)..(row + half.max(1)).min(rows)];
        (trace.time_s(row), near.iter().sum::<f64>() / near.len() as f64)
    };
    (0..rows).map(point).collect()
}

/// When it is on, in seconds.
fn stretches(timing: &Timing, block_s: f64) -> Vec<[f64; 2]> {
    let end = timing.until.unwrap_or((block_s * TICKS_PER_S) as u64);
    let (mut found, mut tick) = (Vec::new(), timing.from);
    while tick < end && found.len() <= MAX_PULSES {
        let (on, change) = timing.at(tick);
        found.extend(on.then_some([tick, change.min(end)]));
        tick = change;
    }
    let found = if found.len() > MAX_PULSES { vec![[timing.from, end]] } else { found };
    found.into_iter().map(|ticks| ticks.map(|tick| tick as f64 / TICKS_PER_S)).collect()
}

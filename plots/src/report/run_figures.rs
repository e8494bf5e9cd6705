//! The figures of the run itself.

use ndarray::ArrayView1;
use organism_audits::{Diff, Replay};
use organism_base::Result;
use organism_connectome::Origin;
use organism_harness::Trace;
use organism_harness::world::{Curve, GradeFigure};
use organism_runs::{Row, Run, SituationSummary};

use super::showings::Episode;
use crate::charts::{Lines, Series, fingerprint_map};
use crate::figure::{Figure, Panel};
use crate::page::{name_of, render, without_paths};
use crate::palette::{BLUE, ORANGE, category};

const MAX_POINTS: usize = 48;
const MAX_PANELS: usize = 60;

pub fn all(replay: &Replay, episodes: &[Episode]) -> Result<Vec<Figure>> {
    let checkpoints: Vec<u64> = replay.checkpoints().collect();
    let map = fingerprint_map(
        &replay.ledger.rows,
        replay.rig.experiment.cycle.len() as u64,
        &checkpoints,
    )?;
    let caption = "A tile is a block, coloured by its trajectory's fingerprint: blocks that repeat exactly make stripes, and all else is speckle. Triangles mark the cycles with a checkpoint.";
    let mut figures: Vec<Figure> = graded(episodes)?.into_iter().collect();
    figures.extend([
        situations(replay)?,
        Figure::new("fingerprints", "Fingerprints by cycle and slot", caption, vec![map]),
    ]);
    figures.extend(learning(replay, &checkpoints)?);
    Ok(figures)
}

/// The mean block, reward and success of each stretch of the rows.
fn binned(rows: &[&Row], size: usize) -> [Series; 2] {
    let means = rows.chunks(size).map(|rows| {
        (
            rows.iter().map(|row| row.block as f64).sum::<f64>() / rows.len() as f64,
            SituationSummary::of(rows),
        )
    });
    let means: Vec<_> = means.collect();
    [
        Series::new(
            ORANGE,
            rows.chunks(size).zip(&means).filter(|(_, (_, mean))| mean.tested).map(
                |(rows, (block, mean))| {
                    (
                        *block,
                        mean.successes as f64
                            / rows.iter().filter(|row| row.success.is_some()).count() as f64,
                    )
                },
            ),
        ),
        Series::new(BLUE, means.iter().map(|(block, mean)| (*block, mean.mean_reward))),
    ]
}

const LEGEND: [(&str, plotters::style::RGBColor); 2] =
    [("mean reward", BLUE), ("share of blocks that succeed", ORANGE)];

fn over_time(title: &str, series: [Series; 2]) -> Result<Panel> {
    Lines {
        title,
        x_label: "block",
        y_label: "reward; share",
        series: series.into(),
        y_includes: &[0.0, 1.0],
        ..Lines::default()
    }
    .draw()
}

fn situations(replay: &Replay) -> Result<Figure> {
    let panel = |rows: &Vec<&Row>| {
        over_time(
            &rows[0].situation,
            binned(rows, rows.len().div_ceil(MAX_POINTS).max((rows.len() / 4).min(5))),
        )
    };
    let panels =
        replay.ledger.by_situation().iter().take(MAX_PANELS).map(panel).collect::<Result<_>>()?;
    let count = replay.ledger.by_situation().len();
    let rest = if count > MAX_PANELS {
        format!(" These are the first {MAX_PANELS} of {count} situations.")
    } else {
        String::new()
    };
    let caption =
        &format!("Each point is the mean of some neighbouring blocks of that situation.{rest}");
    Ok(Figure::new("situations", "Reward and success over time", caption, panels)
        .with_legend(LEGEND))
}

fn learning(replay: &Replay, checkpoints: &[u64]) -> Result<Option<Figure>> {
    let mut controller = replay.rig.controller()?;
    if controller.gains().is_empty() {
        return Ok(None);
    }
    let (mut gains, mut changed) = (Series::new(category(3), []), Series::new(category(3), []));
    let sampled =
        checkpoints.iter().rev().step_by(checkpoints.len().div_ceil(MAX_POINTS).max(1)).rev();
    for &block in [0].iter().chain(sampled) {
        controller.load(&replay.state(block)?)?;
        let (all, block) = (controller.gains(), block as f64);
        let (least, most) = all
            .iter()
            .fold((f64::MAX, f64::MIN), |(least, most), &gain| (least.min(gain), most.max(gain)));
        gains.points.push((block, all.iter().sum::<f64>() / all.len() as f64));
        gains.band.push((block, least, most));
        changed.points.push((
            block,
            100.0 * all.iter().filter(|gain| (*gain - 1.0).abs() > 0.05).count() as f64
                / all.len() as f64,
        ));
    }
    let (rows, cycle) =
        (replay.ledger.rows.iter().collect::<Vec<_>>(), replay.rig.experiment.cycle.len());
    // Whole cycles, so that every point has the same mix of situations.
    let whole = if rows.len() >= cycle { &rows[..rows.len() / cycle * cycle] } else { &rows };
    let bounds = [0.0, replay.rig.experiment.plasticity.max_gain];
    let panels = vec![
        over_time(
            "all situations, by whole cycles",
            binned(whole, whole.len().div_ceil(MAX_POINTS).next_multiple_of(cycle)),
        )?,
        Lines {
            title: "plastic synapses: mean and range",
            x_label: "block",
            y_label: "gain (1 at the start)",
            series: vec![gains],
            y_includes: &bounds,
            ..Lines::default()
        }
        .draw()?,
        Lines {
            title: "gains moved by over 5%",
            x_label: "block",
            y_label: "% of plastic synapses",
            series: vec![changed],
            y_includes: &[0.0, 1.0],
            ..Lines::default()
        }
        .draw()?,
    ];
    let caption = format!(
        "Gains are read from the checkpoints, for all {} connections that learn.",
        controller.gains().len()
    );
    Ok(Some(Figure::new("learning", "Learning", &caption, panels).with_legend(LEGEND)))
}

/// A column of a trace against time, at no more points than a panel has pixels for.
fn against_time(trace: &Trace, values: ArrayView1<f64>, factor: f64) -> Vec<(f64, f64)> {
    let points = values.iter().enumerate().step_by(values.len().div_ceil(1000));
    points.map(|(step, value)| (trace.time_s(step), value * factor)).collect()
}

/// What the world's grader asks to have drawn.
fn graded(episodes: &[Episode]) -> Result<Option<Figure>> {
    let Some(first) = episodes.first() else { return Ok(None) };
    let GradeFigure { name, title, caption, curves } = first.grade.figure;
    let panel = |curve: &Curve| {
        let series = |(at, Episode { trace, .. }): (usize, &Episode)| {
            let points = against_time(trace, trace.column(curve.kind, curve.column)?, curve.factor);
            Some(Series::new(category(2 * at), points))
        };
        let series = episodes.iter().enumerate().filter_map(series).collect();
        Lines {
            title: curve.title,
            x_label: "time (s)",
            y_label: curve.label,
            series,
            ..Lines::default()
        }
        .draw()
    };
    let legend = episodes.iter().enumerate().map(|(at, episode)| (&episode.name, category(2 * at)));
    let panels = curves.iter().map(panel).collect::<Result<_>>()?;
    Ok(Some(Figure::new(name, title, caption, panels).with_legend(legend)))
}

/// The quantities in which two runs first part, in both.
pub fn parting(runs: [&Run; 2], diff: &Diff) -> Result<Option<Figure>> {
    let (Some(first), Some(block)) = (&diff.first, diff.block) else { return Ok(None) };
    let later = diff.motion.iter().filter(|motion| motion.quantity != first.quantity);
    let mut panels = Vec::new();
    for parting in [first].into_iter().chain(later) {
        let both: Vec<_> = diff
            .traces
            .iter()
            .filter_map(|trace| {
                Some(against_time(trace, trace.column(parting.kind, &parting.quantity)?, 1.0))
            })
            .collect();
        let gap =
            Series::new(category(7), both[0].iter().zip(&both[1]).map(|(a, b)| (a.0, b.1 - a.1)));
        let series = both
            .into_iter()
            .zip([BLUE, ORANGE])
            .map(|(points, colour)| Series::new(colour, points))
            .collect();
        let lines = Lines {
            title: parting.kind,
            x_label: "time (s)",
            y_label: &parting.quantity,
            series,
            y_includes: &[],
            mark: Some(parting.step as f64 * diff.traces[0].columns.step_s),
            shaded: &[],
        };
        panels.push(lines.draw()?);
        panels.push(Lines { title: "second run less first", series: vec![gap], ..lines }.draw()?);
    }
    let legend = runs.map(|run| name_of(&run.folder)).into_iter().zip([BLUE, ORANGE]);
    let [first, second] = runs.map(|run| {
        format!(
            "{} has {}",
            name_of(&run.folder),
            without_paths(&run.manifest.describe_controller())
        )
    });
    let caption = &format!(
        "The red line is the first step at which the quantity differs. The run {first}. The run {second}."
    );
    Ok(Some(
        Figure::new("diff", &format!("Where the runs part, in block {block}"), caption, panels)
            .with_legend(legend),
    ))
}

pub fn the_loop(run: &Run) -> Result<Figure> {
    let manifest = &run.manifest;
    let rewired = manifest.experiment.connectome.is_rewired();
    let context = serde_json::json!({ "rewired": rewired, "manifest": manifest, "step_s": manifest.experiment.body.kind().step_s, "surrogate": manifest.connectome == Some(Origin::Surrogate) });
    let svg = render("loop.svg.html", &context)?;
    let caption = "No path leads from the scene to the motors except through the spiking network.";
    let figure = Figure::new(
        "loop",
        "What is the network, and what is engineered",
        caption,
        vec![Panel { svg, width: 760, height: 270 }],
    );
    Ok(figure.with_legend([("the network", BLUE), ("engineered", ORANGE)]))
}

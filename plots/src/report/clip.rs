//! One traced block, packed for the viewer.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use ndarray::ArrayView1;
use organism_harness::{Rig, Trace};
use organism_scenarios::Sense;
use serde::Serialize;

use super::raster::Raster;
use crate::scene::Stage;

/// Longer blocks are shown with steps left out evenly.
const MAX_FRAMES: usize = 500;
const MAX_LANES: usize = 24;
/// Marks are stored in parts of a frame unit.
const SUBPIXELS: f64 = 2.0;

#[derive(Serialize)]
pub struct Clip {
    name: String,
    steps: usize,
    step_s: f64,
    /// Steps to a frame.
    stride: usize,
    /// For each frame and view: how many marks, and for each its paint, width, number of points
    /// and points. Little-endian i16, deflated.
    marks: String,
    subpixels: f64,
    charts: Vec<Chart>,
    raster: Option<Raster>,
}

#[derive(Serialize)]
struct Chart {
    title: &'static str,
    lanes: Vec<Lane>,
}

/// One signed series, or a left and a right one.
#[derive(Serialize)]
struct Lane {
    name: String,
    unit: &'static str,
    /// What the largest i16 stands for, and what fills the lane's half height.
    full: f64,
    series: Vec<String>,
}

fn bytes(numbers: impl IntoIterator<Item = f64>) -> Vec<u8> {
    numbers.into_iter().flat_map(|number| (number.round() as i16).to_le_bytes()).collect()
}

/// Most marks stay as they were in the frame before.
fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("a vector takes every write")
}

impl Clip {
    pub fn new(name: String, rig: &Rig, trace: &Trace) -> Self {
        let (steps, stage) = (trace.rewards.len(), Stage::new(trace));
        let stride = steps.div_ceil(MAX_FRAMES);
        let mut numbers = Vec::new();
        for marks in (0..steps).step_by(stride).flat_map(|step| stage.views(step)) {
            numbers.push(marks.len() as f64);
            for mark in marks {
                numbers.extend([
                    mark.paint.place() as f64,
                    mark.width * SUBPIXELS,
                    mark.points.len() as f64,
                ]);
                numbers.extend(mark.points.as_flattened().iter().map(|place| place * SUBPIXELS));
            }
        }
        let lane = |name: &str, unit, least: f64, series: Vec<Vec<f64>>| {
            let full = series.iter().flatten().fold(least, |most, value| most.max(value.abs()));
            let pack = |values: &Vec<f64>| {
                BASE64_STANDARD.encode(bytes(
                    values.iter().step_by(stride).map(|value| value / full * f64::from(i16::MAX)),
                ))
            };
            Lane {
                name: name.replace('_', " "),
                unit,
                full,
                series: series.iter().map(pack).collect(),
            }
        };
        let mut charts = vec![
            Chart { title: "Joints", lanes: joints(trace, &lane) },
            Chart { title: "Senses (left up, right down)", lanes: senses(trace, &lane) },
        ];
        if let Some(circuit) = rig.circuit() {
            let rows = rig
                .experiment
                .wiring
                .live_readouts()
                .zip(&circuit.blueprint.readouts)
                .zip(circuit.rates_hz(trace));
            let lanes = rows.map(|(((name, _), readout), rates)| {
                lane(name, " Hz", readout.full_hz[0].max(readout.full_hz[1]), rates.into())
            });
            charts.push(Chart {
                title: "Descending neurons (left up, right down)",
                lanes: lanes.collect(),
            });
        } else {
            let actions = trace.columns.action.iter().zip(trace.actions.columns());
            charts.push(Chart {
                title: "Actions",
                lanes: actions
                    .map(|(name, values)| lane(name, "", 1e-6, vec![values.to_vec()]))
                    .collect(),
            });
        }
        charts.iter_mut().for_each(|chart| chart.lanes.truncate(MAX_LANES));
        charts.retain(|chart| !chart.lanes.is_empty());
        let raster = rig.circuit().map(|circuit| Raster::new(rig, circuit, trace));
        Self {
            name,
            steps,
            step_s: trace.columns.step_s,
            stride,
            marks: BASE64_STANDARD.encode(deflated(&bytes(numbers))),
            subpixels: SUBPIXELS,
            charts,
            raster,
        }
    }
}

type MakeLane<'a> = &'a dyn Fn(&str, &'static str, f64, Vec<Vec<f64>>) -> Lane;

fn joints(trace: &Trace, lane: MakeLane) -> Vec<Lane> {
    let joint = |(name, values): (&String, ArrayView1<f64>)| match name.rsplit_once('_')? {
        (joint, "rad") if joint != "turn_cue" => Some(lane(
            joint,
            "°",
            30.0,
            vec![values.iter().map(|angle| angle.to_degrees()).collect()],
        )),
        (joint, "m") => Some(lane(joint, " m", 0.1, vec![values.to_vec()])),
        _ => None,
    };
    trace.columns.observation.iter().zip(trace.observations.columns()).filter_map(joint).collect()
}

/// As the brain got them, lesions and heading memory included, or else as the body reported them.
/// Senses that stay at zero are left out.
fn senses(trace: &Trace, lane: MakeLane) -> Vec<Lane> {
    let sense = |(at, sense): (usize, Sense)| {
        let side = |(side, name): (usize, &str)| -> Option<Vec<f64>> {
            if !trace.activity.is_empty() {
                return Some(
                    trace.activity.iter().map(|step| step.senses[2 * at + side]).collect(),
                );
            }
            let column = trace
                .columns
                .observation
                .iter()
                .position(|own| *own == format!("{sense}_{name}"))?;
            Some(trace.observations.column(column).to_vec())
        };
        let series: Vec<_> =
            ["left", "right"].into_iter().enumerate().map(side).collect::<Option<_>>()?;
        series
            .iter()
            .flatten()
            .any(|&value| value > 0.01)
            .then(|| lane(&sense.to_string(), "", 1.0, series))
    };
    Sense::OBSERVED.into_iter().chain([Sense::Heading]).enumerate().filter_map(sense).collect()
}

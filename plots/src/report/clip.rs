//! One traced block, packed for the viewer.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use ndarray::ArrayView1;
use organism_harness::{Circuit, Trace};
use organism_scenarios::Rig;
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
    grid: String,
    /// For each frame and view: how many marks, and for each its paint, width, number of points
    /// and points. Little-endian i16, deflated.
    marks: String,
    subpixels: f64,
    charts: Vec<Chart>,
    raster: Option<Raster>,
}

#[derive(Serialize)]
struct Chart {
    title: String,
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
        let (rows, stage) = (trace.rewards.len(), Stage::new(trace));
        let stride = rows.div_ceil(MAX_FRAMES);
        let mut numbers = Vec::new();
        for marks in (0..rows).step_by(stride).flat_map(|step| stage.views(step)) {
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
            Chart { title: "Joints".into(), lanes: joints(trace, &lane) },
            Chart {
                title: "Senses (left up, right down)".into(),
                lanes: senses(rig.circuit(), trace, &lane),
            },
        ];
        if let Some(circuit) = rig.circuit() {
            let lanes = circuit.rates_hz(trace).into_iter().map(|(name, rates)| {
                let channels = circuit.blueprint.channels[name].iter();
                lane(
                    name,
                    " Hz",
                    channels.map(|channel| channel.full_hz).fold(0.0, f64::max),
                    rates,
                )
            });
            charts.push(Chart {
                title: "Read-outs (left up, right down)".into(),
                lanes: lanes.collect(),
            });
        } else {
            let values = trace.actions();
            let actions = trace.columns.action.iter().zip(values.columns());
            charts.push(Chart {
                title: "Actions".into(),
                lanes: actions
                    .map(|(name, values)| lane(name, "", 1e-6, vec![values.to_vec()]))
                    .collect(),
            });
        }
        for chart in charts.iter_mut().filter(|chart| chart.lanes.len() > MAX_LANES) {
            chart.title += &format!(": the first {MAX_LANES} of {}", chart.lanes.len());
            chart.lanes.truncate(MAX_LANES);
        }
        charts.retain(|chart| !chart.lanes.is_empty());
        let raster = rig.circuit().map(|circuit| Raster::new(rig, circuit, trace));
        Self {
            name,
            steps: trace.steps,
            step_s: trace.columns.step_s,
            stride: stride * trace.every,
            grid: stage.grid(),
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
    trace.columns.observation.iter().zip(trace.observations().columns()).filter_map(joint).collect()
}

/// The signals that inputs name, as the brain got them after lesions. With no brain, the pairs that
/// the body reported. Those that stay at zero are left out.
fn senses(circuit: Option<&Circuit>, trace: &Trace, lane: MakeLane) -> Vec<Lane> {
    let mut signals: Vec<(&String, Vec<u32>)> = match circuit {
        Some(circuit) => (circuit.blueprint.table.live_inputs())
            .flat_map(|(_, input)| &input.sense)
            .filter_map(|name| Some((name, circuit.signals.find(name).ok()?)))
            .collect(),
        None => (trace.columns.signals.iter().filter(|signal| signal.columns.len() == 2))
            .map(|signal| (&signal.name, signal.columns.clone()))
            .collect(),
    };
    signals.sort_by(|a, b| a.1.cmp(&b.1));
    signals.dedup();
    let values = |&place: &u32| match circuit {
        Some(_) => trace.of_brain(|step| step.signals[place as usize]),
        None => trace.observations().column(place as usize).to_vec(),
    };
    let mut lanes = Vec::new();
    for (name, places) in signals {
        let parts = places.chunks(if places.len() == 2 { 2 } else { 1 });
        for (at, part) in parts.enumerate() {
            let series: Vec<Vec<f64>> = part.iter().map(values).collect();
            let name = if places.len() > 2 { format!("{name} {at}") } else { name.clone() };
            if series.iter().flatten().any(|value| value.abs() > 0.01) {
                lanes.push(lane(&name, "", 1.0, series));
            }
        }
    }
    lanes
}

//! A sweep's page, with a figure for each measure.

use organism_audits::sweep::{Design, Results, Row, Sweep};
use organism_base::{Result, counted};
use organism_harness::Measure;
use organism_runs::ControllerKind;

use crate::charts::{Estimate, Intervals, Lines, Series, span};
use crate::figure::{Figure, Panel};
use crate::page::{Page, Written, render, without_paths};
use crate::palette::{BLUE, category};

const MAX_PANELS: usize = 24;
const MAX_LINES: usize = 9;
const MAX_ROWS: usize = 40;
/// More units than this are not drawn singly.
const MAX_DOTS: usize = 60;
const TABLE_ROWS: usize = 400;

/// Writes a finished sweep's page and figures.
pub fn report_sweep(sweep: &Sweep, page: &Page) -> Result<Written> {
    let (design, (measured, results)) = (&sweep.design, sweep.results()?);
    design.inputs.check(&sweep.folder)?;
    let figures = design
        .measures
        .iter()
        .enumerate()
        .map(|(at, measure)| figure(design, &results, at, measure))
        .collect::<Result<Vec<_>>>()?;
    let passed = sweep.last_check(&measured)?.filter(|(_, check)| check.findings.is_empty());
    let (mut context, controller) =
        (Page::about(&sweep.folder), without_paths(&controller(design)));
    context["results"] = serde_json::json!(results);
    context["caveats"] = results.caveats.clone().into();
    context["figures"] = serde_json::json!(figures);
    context["protocol"] = without_paths(&protocol(design, &results)).into();
    context["verified"] = passed.map(|(time, _)| format!("{time}: every trial")).into();
    context["controller"] = controller.clone().into();
    context["rows"] = TABLE_ROWS.into();
    let caveats = if results.caveats.is_empty() {
        ""
    } else {
        " Some trials have caveats; see the sweep's page."
    };
    let source = format!("Sweep {:.16}: {controller}.{caveats}", results.trials_sha256);
    page.write(&render("sweep.html", &context)?, &Vec::from_iter(&figures), &source)
}

fn controller(design: &Design) -> String {
    let networks = design.inputs.networks.iter().take(4).map(|network| {
        let null = if network.settings.is_rewired() { ", rewired at random" } else { "" };
        format!("{}{null}, {} neurons", network.origin, network.neurons)
    });
    match &design.inputs.controller {
        ControllerKind::Process { command } => format!("the process `{command}`"),
        ControllerKind::Wasm => "a WebAssembly module".into(),
        ControllerKind::Connectome => Vec::from_iter(
            networks.chain((design.inputs.networks.len() > 4).then(|| "and others".into())),
        )
        .join("; "),
    }
}

fn protocol(design: &Design, results: &Results) -> String {
    let Results { conditions, animals, trials, .. } = *results;
    let mut text = format!(
        "{} by {}: {}.",
        counted(conditions, "condition"),
        counted(animals, "animal"),
        counted(trials, "block")
    );
    if design.calibration.is_some() {
        if design.animals.is_some() {
            text += &format!(
                " A connection's weight differs between two animals by {:.0}%.",
                100.0 * design.experiment.animal.variation
            );
        }
        text += match (design.recalibrate, design.calibration_from) {
            _ if design.calibration == Some(Default::default()) => "",
            (true, _) => " Each condition is calibrated anew.",
            (_, Some(_)) => " All have the calibration of another run.",
            _ => " Each animal keeps the calibration of its unaltered self.",
        };
    }
    for (at, activation) in design.experiment.activations.iter().enumerate() {
        if design.axes.iter().any(|axis| axis.key.starts_with(&format!("activations.{at}."))) {
            text += &format!(
                " activations.{at} drives {}.",
                organism_base::shortened(&activation.cells.join(" and "), 50)
            );
        }
    }
    text.extend(design.window.map(|window| format!(" Measures are taken from {window}.")));
    text
}

fn figure(design: &Design, results: &Results, at: usize, measure: &Measure) -> Result<Figure> {
    let rows: Vec<&Row> = results.summary.iter().filter(|row| row.measure == *measure).collect();
    let mut situations: Vec<&str> = Vec::new();
    for row in &rows {
        situations.extend((!situations.contains(&&*row.situation)).then_some(&*row.situation));
    }
    // The first axis of numbers runs along x, and each combination of the others is a line.
    let is_numeric = |axis: &usize| {
        design.axes[*axis].labels.len() > 1
            && design.axes[*axis].labels.iter().all(|label| label.parse::<f64>().is_ok())
    };
    let along = (0..design.axes.len()).find(is_numeric);
    let mut lines: Vec<String> = Vec::new();
    for label in rows.iter().map(|row| label(design, row, along)) {
        lines.extend((lines.len() <= MAX_ROWS && !lines.contains(&label)).then_some(label));
    }
    let panel = |situation: &&str| {
        let own: Vec<&Row> =
            rows.iter().copied().filter(|row| row.situation == *situation).collect();
        match along {
            Some(axis) => curves(design, axis, &lines, &own),
            None => dots(design, &own),
        }
    };
    let panels = situations.iter().take(MAX_PANELS).map(panel).collect::<Result<_>>()?;

    let mut caption = protocol(design, results);
    if rows.iter().any(|row| row.ci_low.is_some()) {
        caption += &format!(
            " {} are 95% intervals over {}s.",
            if along.is_some() { "Bands" } else { "Lines" },
            results.unit
        );
    }
    if along.is_none() && rows.iter().any(|row| (2..=MAX_DOTS).contains(&row.units.len())) {
        caption += &format!(" A grey dot is one {}.", results.unit);
    }
    let most = if along.is_some() { MAX_LINES } else { MAX_ROWS };
    if lines.len() > most || situations.len() > MAX_PANELS {
        caption += &format!(
            " Only the first {most} combinations and {MAX_PANELS} situations are drawn; summary.csv has all."
        );
    }
    let name = if matches!(measure, Measure::Rate(_)) {
        format!("rate-{}", at + 1)
    } else {
        measure.to_string()
    };
    let against = if results.keys.is_empty() {
        String::new()
    } else {
        format!(" against {}", results.keys.join(" and "))
    };
    let title = organism_base::shortened(&format!("{}{against}", measure.title()), 100);
    let legend = lines
        .iter()
        .take(MAX_LINES)
        .enumerate()
        .filter(|_| along.is_some() && lines.len() > 1)
        .map(|(at, line)| (line, category(at)));
    Ok(Figure::new(&name, &title, &without_paths(&caption), panels).with_legend(legend))
}

/// A condition's values, but for one axis.
fn label(design: &Design, row: &Row, without: Option<usize>) -> String {
    let named =
        design.axes.iter().zip(&row.values).enumerate().filter(|(at, _)| Some(*at) != without);
    let named: Vec<_> =
        named
            .map(|(_, (axis, value))| {
                if design.axes.len() > 1 {
                    format!("{} = {value}", axis.key)
                } else {
                    value.clone()
                }
            })
            .collect();
    without_paths(&named.join(", ")).replace("[]", "none")
}

fn curves(design: &Design, axis: usize, lines: &[String], rows: &[&Row]) -> Result<Panel> {
    let x = |row: &Row| row.values[axis].parse::<f64>().unwrap_or_default();
    let series = |(at, line): (usize, &String)| {
        let mut own: Vec<&Row> =
            rows.iter().copied().filter(|row| label(design, row, Some(axis)) == *line).collect();
        own.sort_by(|a, b| x(a).total_cmp(&x(b)));
        Series {
            band: own.iter().filter_map(|row| Some((x(row), row.ci_low?, row.ci_high?))).collect(),
            ..Series::new(
                if lines.len() > 1 { category(at) } else { BLUE },
                own.iter().map(|row| (x(row), row.mean)),
            )
        }
    };
    Lines {
        title: &rows[0].situation,
        x_label: &design.axes[axis].key,
        y_label: &rows[0].measure.title(),
        series: lines.iter().take(MAX_LINES).enumerate().map(series).collect(),
        y_includes: if rows[0].measure == Measure::Success { &[0.0, 1.0] } else { &[0.0] },
        ..Lines::default()
    }
    .draw()
}

fn dots(design: &Design, rows: &[&Row]) -> Result<Panel> {
    let rows = &rows[..rows.len().min(MAX_ROWS)];
    let units = |row: &Row| {
        if (2..=MAX_DOTS).contains(&row.units.len()) { row.units.clone() } else { Vec::new() }
    };
    let estimate = |row: &Row| Estimate {
        value: row.mean,
        interval: row.ci_low.zip(row.ci_high),
        colour: BLUE,
        solid: true,
        units: units(row),
    };
    Intervals {
        title: &rows[0].situation,
        x_label: &rows[0].measure.title(),
        range: span(rows.iter().flat_map(|row| {
            units(row).into_iter().chain([row.mean]).chain(row.ci_low).chain(row.ci_high)
        })),
        rows: rows.iter().map(|row| (label(design, row, None), vec![estimate(row)])).collect(),
    }
    .draw()
}

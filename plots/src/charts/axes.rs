//! A panel's title, axes and grid.

use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::figure::{Canvas, Drawn, shortened, text};
use crate::palette::{INK, MUTED, RULE};

/// Keeps the axes' titles inside the panel.
const MARGIN: i32 = 7;

pub type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// A range with a little room around all the values.
pub fn span(values: impl IntoIterator<Item = f64>) -> Range<f64> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    let (low, high) = finite
        .fold(None, |span: Option<(f64, f64)>, value| {
            Some(span.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
        })
        .unwrap_or_default();
    let room =
        if high - low > 1e-4 * high.abs() { 0.05 * (high - low) } else { 0.5 + 0.01 * high.abs() };
    low - room..high + room
}

pub fn title(canvas: &Canvas, title: &str, x: i32) -> Drawn<()> {
    Ok(canvas.draw_text(&shortened(title, 44), &text(12.5, &INK, HPos::Left), (x, 12))?)
}

/// Without the noise that arithmetic leaves in the last digits of an axis that is this long.
fn tick(value: f64, length: f64) -> String {
    let text = match format!("{value:.5e}").parse::<f64>().unwrap_or(value) {
        rounded if rounded.abs() < 1e-6 * length => "0".into(),
        rounded if !(1e-3..1e7).contains(&rounded.abs()) => format!("{rounded:e}"),
        rounded => rounded.to_string(),
    };
    text.replace('-', "−")
}

/// One axis of a chart.
pub struct Axis<'a> {
    pub label: &'a str,
    pub range: Range<f64>,
    pub ticks: usize,
    /// Whether only whole numbers mean anything on it.
    pub whole: bool,
}

/// A titled chart with its grid and axes. `left` is the room for the y axis.
pub fn chart<'a, 'b>(
    canvas: &'a Canvas<'b>,
    heading: &str,
    x: Axis,
    y: Axis,
    left: i32,
) -> Drawn<Chart<'a, 'b>> {
    title(canvas, heading, left.min(60))?;
    let mut builder = ChartBuilder::on(canvas);
    builder
        .margin_top(26)
        .margin_right(16)
        .margin_left(MARGIN)
        .margin_bottom(MARGIN)
        .x_label_area_size(34)
        .y_label_area_size(left - MARGIN);
    let mut chart = builder.build_cartesian_2d(x.range.clone(), y.range.clone())?;
    let label = |axis: &Axis, value: f64| match axis.whole && value.fract() != 0.0 {
        true => String::new(),
        false => tick(value, axis.range.end - axis.range.start),
    };
    chart
        .configure_mesh()
        .x_labels(x.ticks)
        .y_labels(y.ticks)
        .x_label_formatter(&|&value| label(&x, value))
        .y_label_formatter(&|&value| label(&y, value))
        .x_desc(x.label)
        .y_desc(y.label)
        .max_light_lines(0)
        .bold_line_style(RULE)
        .axis_style(RULE)
        .label_style(text(10.5, &MUTED, HPos::Center))
        .axis_desc_style(text(10.5, &MUTED, HPos::Center))
        .draw()?;
    Ok(chart)
}

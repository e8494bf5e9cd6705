//! Estimates with their confidence intervals, a labelled row each.

use std::ops::Range;

use organism_base::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axes::{Axis, chart};
use crate::figure::{Panel, fitted, text, text_width};
use crate::palette::{INK, MUTED};

pub struct Estimate {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    pub colour: RGBColor,
    /// Whether it passed the test; otherwise its dot is hollow.
    pub solid: bool,
    /// The values that it is the mean of, if they are to be shown.
    pub units: Vec<f64>,
}

pub struct Intervals<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub range: Range<f64>,
    /// From the top down.
    pub rows: Vec<(String, Vec<Estimate>)>,
}

impl Intervals<'_> {
    pub fn draw(&self) -> Result<Panel> {
        let labels: Vec<String> = fitted(&Vec::from_iter(self.rows.iter().map(|row| &row.0)), 48);
        let left = labels.iter().map(|label| text_width(label, 10.5)).max().unwrap_or(0) + 12;
        let count = self.rows.len().max(1) as f64;
        let x = Axis { label: self.x_label, range: self.range.clone(), ticks: 5, whole: false };
        let y = Axis { label: "", range: 0.0..count, ticks: 0, whole: false };
        Panel::draw(350.max(left as u32 + 230), 70 + 19 * count as u32, |canvas| {
            let mut chart = chart(canvas, self.title, x, y, left)?;
            chart.draw_series(
                self.range
                    .contains(&0.0)
                    .then(|| PathElement::new([(0.0, 0.0), (0.0, count)], MUTED)),
            )?;
            for (at, ((_, estimates), label)) in self.rows.iter().zip(&labels).enumerate() {
                let middle = count - at as f64 - 0.5;
                let (_, y) = chart.backend_coord(&(0.0, middle));
                canvas.draw_text(label, &text(10.5, &INK, HPos::Right), (left - 6, y))?;
                for (nth, &Estimate { value, interval, colour, solid, ref units }) in
                    estimates.iter().enumerate()
                {
                    let y = middle + 0.36 * ((estimates.len() - 1) as f64 / 2.0 - nth as f64);
                    chart.draw_series(
                        units.iter().map(|&unit| {
                            Circle::new((unit, y - 0.28), 2, MUTED.mix(0.45).filled())
                        }),
                    )?;
                    chart.draw_series(interval.map(|(low, high)| {
                        PathElement::new([(low, y), (high, y)], colour.stroke_width(2))
                    }))?;
                    let fill = if solid { colour } else { WHITE };
                    chart.draw_series([
                        Circle::new((value, y), 3, fill.filled()),
                        Circle::new((value, y), 3, colour),
                    ])?;
                }
            }
            Ok(())
        })
    }
}

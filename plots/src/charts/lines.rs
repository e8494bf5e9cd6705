//! Values along an axis.

use organism_base::Result;
use plotters::prelude::*;

use super::axes::{Axis, chart, span};
use crate::figure::{Panel, shortened};
use crate::palette::VERMILION;

/// A line with fewer points than this gets a dot on each.
const DOTTED: usize = 26;

pub struct Series {
    pub colour: RGBColor,
    pub points: Vec<(f64, f64)>,
    /// `(x, low, high)`, shaded.
    pub band: Vec<(f64, f64, f64)>,
}

impl Series {
    pub fn new(colour: RGBColor, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { colour, points: points.into_iter().collect(), band: Vec::new() }
    }
}

#[derive(Default)]
pub struct Lines<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    pub y_label: &'a str,
    pub series: Vec<Series>,
    /// Values that the y axis must reach.
    pub y_includes: &'a [f64],
    /// A place on the x axis to mark.
    pub mark: Option<f64>,
    /// Stretches of the x axis to shade.
    pub shaded: &'a [[f64; 2]],
}

impl Lines<'_> {
    pub fn draw(&self) -> Result<Panel> {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let bands =
            self.series.iter().flat_map(|series| &series.band).flat_map(|band| [band.1, band.2]);
        let y_range =
            span(points().map(|point| point.1).chain(bands).chain(self.y_includes.iter().copied()));
        let x = Axis {
            label: self.x_label,
            range: span(points().map(|point| point.0)),
            ticks: 5,
            whole: self.x_label.contains("block"),
        };
        let y = Axis {
            label: &shortened(self.y_label, 30),
            range: y_range.clone(),
            ticks: 5,
            whole: false,
        };
        Panel::draw(350, 210, |canvas| {
            let mut chart = chart(canvas, self.title, x, y, 62)?;
            let shade = |&[from, to]: &[f64; 2]| {
                Rectangle::new(
                    [(from, y_range.start), (to, y_range.end)],
                    VERMILION.mix(0.15).filled(),
                )
            };
            chart.draw_series(self.shaded.iter().map(shade))?;
            for Series { colour, points, band } in &self.series {
                let outline = band
                    .iter()
                    .map(|&(x, low, _)| (x, low))
                    .chain(band.iter().rev().map(|&(x, _, high)| (x, high)));
                chart.draw_series([Polygon::new(outline.collect::<Vec<_>>(), colour.mix(0.16))])?;
                chart
                    .draw_series(LineSeries::new(points.iter().copied(), colour.stroke_width(2)))?;
                let dots = points.iter().filter(|_| points.len() < DOTTED);
                chart.draw_series(dots.map(|&point| Circle::new(point, 3, colour.filled())))?;
            }
            let marks = self
                .mark
                .map(|x| PathElement::new([(x, y_range.start), (x, y_range.end)], VERMILION));
            chart.draw_series(marks)?;
            Ok(())
        })
    }
}

//! A grid of signed values.

use organism_base::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::axes::title;
use crate::figure::{Panel, fitted, signed, text, text_width};
use crate::palette::{INK, MUTED, RULE, diverging};

#[derive(Clone, Copy)]
pub enum Tile {
    Value(f64),
    /// A value that could be chance. It is shown in brackets.
    Doubtful(f64),
    /// No difference at all, to the bit.
    Identical,
    Missing,
}

pub struct Heat<'a> {
    pub title: &'a str,
    pub rows: &'a [String],
    pub columns: &'a [String],
    /// The size of value that gets the full colour.
    pub full: f64,
}

impl Heat<'_> {
    /// `tile` is given a row's and a column's label.
    pub fn draw(&self, tile: impl Fn(&str, &str) -> Tile) -> Result<Panel> {
        let columns: Vec<String> = fitted(self.columns, 20);
        let size = (columns.iter().map(|label| text_width(label, 10.0) + 2).fold(50, i32::max), 30);
        let labels: Vec<String> = fitted(self.rows, 50);
        let (left, top) =
            (labels.iter().map(|label| text_width(label, 11.0)).max().unwrap_or(0) + 14, 46);
        let width = (left + size.0 * self.columns.len() as i32 + 6)
            .max(left + text_width(self.title, 12.5));
        Panel::draw(width as u32, (top + size.1 * self.rows.len() as i32 + 10) as u32, |canvas| {
            title(canvas, self.title, left)?;
            for ((column, label), x) in
                self.columns.iter().zip(&columns).zip((left..).step_by(size.0 as usize))
            {
                canvas.draw_text(
                    label,
                    &text(10.0, &MUTED, HPos::Center),
                    (x + size.0 / 2, top - 10),
                )?;
                for (row, y) in self.rows.iter().zip((top..).step_by(size.1 as usize)) {
                    let (fill, ink, label) = match tile(row, column) {
                        Tile::Value(value) => {
                            (diverging(0.8 * value / self.full), INK, signed(value))
                        }
                        Tile::Doubtful(value) => (
                            diverging(0.3 * value / self.full),
                            MUTED,
                            format!("({})", signed(value)),
                        ),
                        Tile::Identical => (RULE, MUTED, "=".into()),
                        Tile::Missing => continue,
                    };
                    let corners = [(x + 1, y + 1), (x + size.0 - 1, y + size.1 - 1)];
                    canvas.draw(&Rectangle::new(corners, fill.filled()))?;
                    canvas.draw(&Rectangle::new(corners, RULE))?;
                    canvas.draw_text(
                        &label,
                        &text(10.5, &ink, HPos::Center),
                        (x + size.0 / 2, y + size.1 / 2),
                    )?;
                }
            }
            for (label, y) in labels.iter().zip((top..).step_by(size.1 as usize)) {
                canvas.draw_text(
                    label,
                    &text(11.0, &INK, HPos::Right),
                    (left - 7, y + size.1 / 2),
                )?;
            }
            Ok(())
        })
    }
}

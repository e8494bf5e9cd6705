//! A figure is a few panels. The page lays them out to fit; its SVG and PNG files put them in a grid.

pub use organism_base::shortened;
use organism_base::{Context, Result};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, Font, FontData, FontKey, FontResolver};
use serde::Serialize;

use crate::palette::{self, INK, MUTED};

/// Pixels of a PNG for each of its SVG's.
const PNG_SCALE: f32 = 2.0;
const MAX_FILE_WIDTH: u32 = 1120;

#[derive(Serialize)]
pub struct Figure {
    /// Of its files.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub panels: Vec<Panel>,
    /// Labels and their CSS colours.
    legend: Vec<(String, String)>,
    #[serde(skip)]
    colours: Vec<RGBColor>,
}

#[derive(Serialize)]
pub struct Panel {
    pub svg: String,
    pub width: u32,
    pub height: u32,
}

/// The result of drawing, whose errors are the drawing library's.
pub type Drawn<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;
pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, plotters::coord::Shift>;

impl Panel {
    pub fn draw(width: u32, height: u32, draw: impl FnOnce(&Canvas) -> Drawn<()>) -> Result<Self> {
        let mut svg = String::new();
        let canvas = SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area();
        draw(&canvas)?;
        canvas.present().context("a figure")?;
        drop(canvas);
        Ok(Self { svg, width, height })
    }
}

/// Text of this size in pixels, centred on its height.
pub fn text(size: f64, colour: &RGBColor, anchor: HPos) -> TextStyle<'static> {
    // The SVG backend divides sizes by this.
    const SHRINKS: f64 = 1.24;
    ("DejaVu Sans, Verdana, sans-serif", size * SHRINKS)
        .into_font()
        .color(colour)
        .pos(Pos::new(anchor, VPos::Center))
}

/// About how wide a label is at this size, in pixels.
pub fn text_width(label: &str, size: f64) -> i32 {
    (label.chars().count() as f64 * size * 0.6) as i32
}

/// Labels cut down to about this many characters. Those that would then read alike are numbered.
pub fn fitted(labels: &[impl AsRef<str>], most: usize) -> Vec<String> {
    let short: Vec<String> = labels.iter().map(|label| shortened(label.as_ref(), most)).collect();
    let numbered = |(at, label): (usize, &String)| match short
        .iter()
        .filter(|other| *other == label)
        .count()
    {
        1 => label.clone(),
        _ => format!("{label} [{}]", at + 1),
    };
    short.iter().enumerate().map(numbered).collect()
}

/// At most this many of the items, in their order, leaving out the smallest. Also gives what a
/// caption must then say of these `things`.
pub fn largest<T>(
    items: Vec<T>,
    most: usize,
    things: &str,
    size: impl Fn(&T) -> f64,
) -> (Vec<T>, String) {
    let count = items.len();
    if count <= most {
        return (items, String::new());
    }
    let mut ranked: Vec<_> =
        items.into_iter().enumerate().map(|(at, item)| (size(&item), at, item)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.truncate(most);
    ranked.sort_by_key(|kept| kept.1);
    (
        ranked.into_iter().map(|kept| kept.2).collect(),
        format!(" Of {count} {things}, only the {most} with the largest effects are shown."),
    )
}

/// A number as figures show it.
pub fn signed(value: f64) -> String {
    organism_base::decimal(value, if value.abs() >= 100.0 { 0 } else { 2 }, true).replace('-', "−")
}

/// A note in lines that fit this many pixels.
fn wrapped(note: &str, width: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in note.split_whitespace() {
        match lines.last_mut().filter(|line| text_width(&format!("{line} {word}"), 9.6) <= width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.into()),
        }
    }
    lines
}

impl Figure {
    pub fn new(name: &str, title: &str, caption: &str, panels: Vec<Panel>) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            caption: caption.into(),
            panels,
            legend: Vec::new(),
            colours: Vec::new(),
        }
    }

    pub fn with_legend(
        mut self,
        entries: impl IntoIterator<Item = (impl AsRef<str>, RGBColor)>,
    ) -> Self {
        let labels: Vec<_>;
        (labels, self.colours) = entries.into_iter().unzip();
        self.legend = fitted(&labels, 60)
            .into_iter()
            .zip(self.colours.iter().copied().map(palette::css))
            .collect();
        self
    }

    /// As SVG and as PNG, with its `source` below.
    pub fn files(&self, source: &str) -> Result<[Vec<u8>; 2]> {
        let svg = self.whole(source)?;
        let resolvers = usvg::Resolvers { font: &BuiltInFont, ..Default::default() };
        let tree = usvg::Tree::from_str(&svg, &usvg::Options::default(), &resolvers)
            .context("a figure")?;
        let size = tree.size().to_int_size().scale_by(PNG_SCALE).context("the figure is empty")?;
        let mut pixels =
            Pixmap::new(size.width(), size.height()).context("the figure is too large")?;
        resvg::render(&tree, Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixels.as_mut());
        Ok([svg.into(), pixels.encode_png().context("a figure")?])
    }

    /// One SVG: the title and legend, the panels in rows, and the caption and source below.
    fn whole(&self, source: &str) -> Result<String> {
        let most = |of: fn(&Panel) -> u32| self.panels.iter().map(of).max().unwrap_or(1);
        let (cell_width, cell_height) = (most(|panel| panel.width), most(|panel| panel.height));
        let columns = (MAX_FILE_WIDTH / cell_width).min(self.panels.len() as u32).max(1);
        let width = (columns * cell_width).max(text_width(&self.title, 15.0) as u32 + 20);
        let (mut places, mut next) = (Vec::new(), (10, 44));
        for (label, _) in &self.legend {
            let length = 34 + text_width(label, 11.0);
            if next.0 + length > width as i32 {
                next = (10, next.1 + 18);
            }
            places.push(next);
            next.0 += length;
        }
        let top = if places.is_empty() { 36 } else { next.1 as u32 + 16 };
        let foot = top + cell_height * (self.panels.len() as u32).div_ceil(columns);
        let notes: Vec<String> = [&self.caption, source]
            .iter()
            .flat_map(|note| wrapped(note, width as i32 - 20))
            .collect();
        let height = foot + 15 * notes.len() as u32 + 12;
        let frame = Panel::draw(width, height, |canvas| {
            canvas.fill(&WHITE)?;
            for (note, y) in notes.iter().zip((foot as i32 + 10..).step_by(15)) {
                canvas.draw_text(note, &text(10.5, &MUTED, HPos::Left), (10, y))?;
            }
            canvas.draw_text(&self.title, &text(15.0, &INK, HPos::Left), (10, 18))?;
            for (((label, _), colour), (x, y)) in self.legend.iter().zip(&self.colours).zip(places)
            {
                canvas.draw(&Rectangle::new([(x, y - 5), (x + 10, y + 5)], colour.filled()))?;
                canvas.draw_text(label, &text(11.0, &INK, HPos::Left), (x + 16, y))?;
            }
            Ok(())
        })?;
        let placed = self.panels.iter().zip(0..).map(|(panel, at): (_, u32)| {
            format!(
                "<g transform=\"translate({} {})\">{}</g>\n",
                at % columns * cell_width,
                top + at / columns * cell_height,
                panel.svg
            )
        });
        Ok(frame.with(&placed.collect::<String>()).svg)
    }
}

impl Panel {
    /// With more SVG elements on top.
    pub fn with(mut self, elements: &str) -> Self {
        self.svg.insert_str(self.svg.rfind("</svg>").unwrap_or(self.svg.len()), elements);
        self
    }
}

/// The same font for every PNG, whatever the machine has.
struct BuiltInFont;

impl FontResolver for BuiltInFont {
    fn select_font(&self, _: &Font) -> Option<FontKey> {
        Some(FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &Font, _: &[FontKey]) -> Option<FontKey> {
        None
    }

    fn load(&self, _: FontKey) -> Option<FontData> {
        Some(FontData::new(dejavu::sans::regular(), 0))
    }
}

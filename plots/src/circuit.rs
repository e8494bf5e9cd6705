//! The circuit that `pathways` finds: types in columns, by how far they lie from the sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use organism_audits::pathways::{Link, Pathways, SOURCES, TARGETS};
use organism_base::{Outputs, Result, counted};
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use crate::figure::{Canvas, Drawn, Figure, Panel, shortened, signed, text};
use crate::page::without_paths;
use crate::palette::{BLUE, INK, MUTED, VERMILION};

const TYPES: usize = 8;
const LINKS: usize = 20;
/// Half a box's size, and the distance between boxes.
const HALF: (i32, i32) = (72, 19);
const PITCH: (i32, i32) = (290, 62);

type Point = (i32, i32);

/// Writes `circuit.svg` and `circuit.png` into a folder. `source` says what run they are of.
pub fn draw_circuit(found: &Pathways, folder: &Path, source: &str) -> Result<Vec<PathBuf>> {
    let types: Vec<&str> =
        found.types.iter().take(TYPES).map(|ranked| &*ranked.own.cell_type).collect();
    let is_shown = |name: &str| types.contains(&name) || [SOURCES, TARGETS].contains(&name);
    let links = found
        .connections
        .iter()
        .map(|ranked| &ranked.own)
        .filter(|link| is_shown(&link.from) && is_shown(&link.to) && link.from != link.to);
    let links: Vec<&Link> = links.take(LINKS).collect();
    let columns = columns(&types, &links);
    let rows = columns.iter().map(Vec::len).max().unwrap_or(1) as i32;
    // The top row is left free for a direct connection.
    let size = ((columns.len() as i32 - 1) * PITCH.0 + 2 * HALF.0 + 24, (rows + 1) * PITCH.1);
    let mut places = BTreeMap::new();
    for (column, names) in (0..).zip(&columns) {
        let top = PITCH.1 + (rows - names.len() as i32 + 1) * PITCH.1 / 2 - 10;
        places.extend(
            names
                .iter()
                .zip(0..)
                .map(|(&name, row)| (name, (12 + HALF.0 + column * PITCH.0, top + row * PITCH.1))),
        );
    }
    let panel = Panel::draw(size.0 as u32, size.1 as u32, |canvas| {
        let strongest = links.first().map_or(1.0, |link| link.share.abs());
        links.iter().rev().try_for_each(|link| {
            arrow(canvas, link, [&link.from, &link.to].map(|name| places[&**name]), strongest)
        })?;
        places.iter().try_for_each(|(name, &place)| node(canvas, found, name, place))
    })?;
    let caption = format!(
        "A line's width is the share of the targets' input that comes from the sources along it. Under a type are its share, and what cutting it does to the targets' rate, with the intact senses replayed, over {}. At most the {TYPES} types and {LINKS} connections that carry most are drawn.",
        counted(found.seeds, "seed")
    );
    let title = format!(
        "From {} to {} in {}",
        shortened(&found.from, 30),
        shortened(&found.to, 30),
        found.situation
    );
    let figure = Figure::new("circuit", &title, &caption, vec![panel])
        .with_legend([("excites", BLUE), ("inhibits", VERMILION)]);
    let (outputs, paths) = (
        Outputs::in_folder(folder),
        ["svg", "png"].map(|ending| folder.join(format!("circuit.{ending}"))),
    );
    paths
        .iter()
        .zip(figure.files(&without_paths(source))?)
        .try_for_each(|(path, bytes)| outputs.write(path, bytes))?;
    Ok(paths.into())
}

/// A type stands one column after the one from which it gets most.
fn columns<'a>(types: &[&'a str], links: &[&Link]) -> Vec<Vec<&'a str>> {
    let feeder = |name: &str| {
        links
            .iter()
            .find(|link| link.to == name)
            .map(|link| &*link.from)
            .filter(|&from| from != SOURCES)
    };
    let mut columns = vec![Vec::new(); 3];
    for &name in types {
        columns[std::iter::successors(feeder(name), |&name| feeder(name)).take(2).count()]
            .push(name);
    }
    columns.retain(|column| !column.is_empty());
    [vec![SOURCES]].into_iter().chain(columns).chain([vec![TARGETS]]).collect()
}

fn node(canvas: &Canvas, found: &Pathways, name: &str, (x, y): Point) -> Drawn<()> {
    let (title, below) = match found.types.iter().find(|ranked| ranked.own.cell_type == name) {
        Some(ranked) => {
            let cut = ranked
                .cut
                .as_ref()
                .map_or(String::new(), |cut| format!("; {} Hz", signed(cut.effect)));
            (
                name,
                format!(
                    "{}%{cut}",
                    organism_base::decimal(100.0 * ranked.own.share, 1, false).replace('-', "−")
                ),
            )
        }
        None if name == SOURCES => (&*found.from, "sources".into()),
        None => (&*found.to, format!("targets, {:.1} Hz", found.intact_hz)),
    };
    let corners = [(x - HALF.0, y - HALF.1), (x + HALF.0, y + HALF.1)];
    canvas.draw(&Rectangle::new(corners, WHITE.filled()))?;
    canvas.draw(&Rectangle::new(corners, MUTED))?;
    canvas.draw_text(&shortened(title, 19), &text(12.0, &INK, HPos::Center), (x, y - 7))?;
    Ok(canvas.draw_text(&below, &text(10.0, &MUTED, HPos::Center), (x, y + 9))?)
}

/// It ends in a point if it excites, and in a dot if it inhibits.
fn arrow(canvas: &Canvas, link: &Link, [from, to]: [Point; 2], strongest: f64) -> Drawn<()> {
    let (colour, width) = (
        if link.drive_mv_s < 0.0 { VERMILION } else { BLUE },
        1 + (7.0 * link.share.abs() / strongest).round() as i32,
    );
    // One that leads back, or stays in its column, comes in from the right.
    let side = if to.0 > from.0 { -1 } else { 1 };
    let (start, tip) = (
        (from.0 + HALF.0, from.1),
        (to.0 + side * HALF.0, to.1 + (from.1 - to.1).clamp(-130, 130) / 10),
    );
    let end = (tip.0 + side * (6 + width), tip.1);
    // One that skips a column arches over it.
    let lift = |y: i32| if to.0 - from.0 > PITCH.0 { 12 - y / 4 } else { y };
    let controls = [start, (start.0 + 60, lift(start.1)), (end.0 + side * 60, lift(end.1)), end]
        .map(|(x, y)| [f64::from(x), f64::from(y)]);
    let point = |step: i32| {
        let (along, left) = (f64::from(step) / 14.0, f64::from(14 - step) / 14.0);
        let weights =
            [left.powi(3), 3.0 * left * left * along, 3.0 * left * along * along, along.powi(3)];
        let [x, y] = [0, 1].map(|axis| {
            controls
                .iter()
                .zip(weights)
                .map(|(control, weight)| control[axis] * weight)
                .sum::<f64>()
                .round() as i32
        });
        (x, y)
    };
    canvas.draw(&PathElement::new(
        Vec::from_iter((0..=14).map(point)),
        colour.mix(0.75).stroke_width(width as u32),
    ))?;
    match link.drive_mv_s < 0.0 {
        true => {
            canvas.draw(&Circle::new((tip.0 + side * 5, tip.1), 4 + width / 3, colour.filled()))?
        }
        false => canvas.draw(&Polygon::new(
            [tip, (end.0, end.1 - 3 - width / 2), (end.0, end.1 + 3 + width / 2)],
            colour.filled(),
        ))?,
    }
    Ok(())
}

//! Every block of a run as a tile, coloured by its trajectory's fingerprint.

use std::fmt::Write;

use organism_base::Result;
use organism_runs::Row;

use super::axes::{Axis, chart};
use crate::figure::Panel;
use crate::palette::{INK, category, css};

/// Beyond this, cycles are left out evenly; a screen could not show more.
const MAX_TILES: u64 = 30_000;
const COLOURS: usize = 9;

/// Cycles run to the right and slots upwards. `checkpoints` are blocks.
pub fn fingerprint_map(rows: &[Row], slots: u64, checkpoints: &[u64]) -> Result<Panel> {
    let cycles = rows.last().map_or(1, |row| row.cycle);
    let every = (rows.len() as u64).div_ceil(MAX_TILES).max(1);
    let heading = if every > 1 { format!("one cycle in {every}") } else { String::new() };
    let x = Axis { label: "cycle", range: 0.5..cycles as f64 + 0.5, ticks: 12, whole: true };
    let y = Axis { label: "slot", range: 0.5..slots as f64 + 0.5, ticks: 8, whole: true };
    let width = (90 + 44 * cycles).clamp(350, 1060) as u32;
    let mut corners = [(0, 0); 2];
    let panel = Panel::draw(width, (76 + 13 * slots).clamp(130, 420) as u32, |canvas| {
        let chart = chart(canvas, &heading, x, y, 52)?;
        corners = [(0.5, 0.5), (cycles as f64 + 0.5, slots as f64 + 0.5)]
            .map(|corner| chart.backend_coord(&corner));
        Ok(())
    })?;

    // As one path for each colour, because an element for each block would run to megabytes.
    let [(left, bottom), (right, top)] = corners.map(|(x, y)| (f64::from(x), f64::from(y)));
    let (across, up) = ((right - left) / cycles as f64, (top - bottom) / slots as f64);
    let mut paths = vec![String::new(); COLOURS];
    for row in rows.iter().filter(|row| (row.cycle - 1) % every == 0) {
        let path = &mut paths[usize::from(row.trajectory.0[0]) % COLOURS];
        write!(path, "M{} {}h{every}v1h-{every}z", row.cycle - 1, row.slot - 1)?;
    }
    let mut svg = format!(
        r#"<g transform="matrix({across} 0 0 {up} {left} {bottom})" shape-rendering="crispEdges">"#
    );
    for (colour, path) in paths.iter().enumerate() {
        write!(svg, r#"<path fill="{}" d="{path}"/>"#, css(category(colour)))?;
    }
    let mut places: Vec<i64> = checkpoints
        .iter()
        .map(|block| (left + across * ((block - 1) / slots) as f64 + across / 2.0) as i64)
        .collect();
    places.dedup();
    let marks: String = places.iter().map(|x| format!("M{x} {}l-4 -7h8z", top - 1.0)).collect();
    write!(svg, r#"</g><path fill="{}" d="{marks}"/>"#, css(INK))?;
    Ok(panel.with(&svg))
}

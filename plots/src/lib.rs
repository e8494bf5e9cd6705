//! Figures, animations, exported tables and the HTML report, all drawn from what a run recorded.

mod animation;
mod charts;
mod circuit;
mod export;
mod figure;
mod page;
mod palette;
mod report;
mod scene;
mod sweep;

pub use animation::{Film, write_animation};
pub use circuit::draw_circuit;
pub use export::{export_tables, export_tape};
pub use page::{Page, Written};
pub use report::Report;
pub use sweep::report_sweep;

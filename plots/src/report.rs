//! `report.html`: one page that holds everything, opens offline, and takes every number from the run.

mod audit_figures;
mod audit_section;
mod clip;
mod evidence;
mod names;
mod ports;
mod raster;
mod run_figures;
mod showings;

use std::io::Read;
use std::path::Path;

use minijinja::Environment;
use minijinja::value::Serde;
use organism_audits::audit::Audit;
use organism_audits::{Diff, Replay, diff};
use organism_base::{Context, Result, ensure, files};
use organism_connectome::Origin;
use organism_harness::Detail;
use organism_runs::{Length, Run, quoted};
use rayon::prelude::*;
use serde_json::{Value, json};

use self::audit_section::AuditSection;
use self::names::name_of;
use crate::figure::Figure;
use crate::scene::marks::{FRAME, PAINTS};

const OPENING: &str = "<!doctype html>\n<!-- An organism report. -->";
const TEMPLATES: [(&str, &str); 5] = [
    ("report.html", include_str!("../templates/report.html")),
    ("parts.html", include_str!("../templates/parts.html")),
    ("loop.svg.html", include_str!("../templates/loop.svg")),
    ("style.css", include_str!("../templates/style.css")),
    ("viewer.js", include_str!("../templates/viewer.js")),
];

/// What to put in a report, beyond the run itself.
pub struct Report<'a> {
    pub run: &'a Run,
    /// To watch, beside the first of each situation.
    pub blocks: Vec<u64>,
    /// To compare with.
    pub other: Option<&'a Run>,
}

pub struct Written {
    pub bytes: usize,
    pub figures: Vec<String>,
}

impl Report<'_> {
    /// Writes the page, and each of its figures as SVG and PNG into `figures`.
    pub fn write(&self, page: &Path, figures: &Path) -> Result<Written> {
        let mut opening = String::new();
        let read = std::fs::File::open(page)
            .and_then(|file| file.take(OPENING.len() as u64).read_to_string(&mut opening));
        ensure!(
            !page.exists() || read.is_ok() && OPENING.starts_with(&opening),
            "{} exists and is not a report, so it is not overwritten",
            page.display()
        );
        let mut templates = Environment::new();
        TEMPLATES
            .iter()
            .try_for_each(|(name, source)| templates.add_template(name, source).context(name))?;

        let run = self.run;
        let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
        ensure!(ledger.blocks() > 0, "{} has no finished block yet", run.folder.display());
        let replay = Replay::new(run, &rig, &ledger)?;
        let (mut finished, unfinished): (Vec<_>, Vec<_>) =
            Audit::all(run)?.into_iter().partition(Audit::is_finished);
        // The widest audit is the one to read first.
        finished.sort_by_key(|audit| {
            std::cmp::Reverse(audit.design.organs.len() * audit.design.situations.len())
        });
        let audits = finished.into_iter().map(AuditSection::new).collect::<Result<Vec<_>>>()?;
        let compared = self
            .other
            .map(|other| diff([run, other], Detail::Everything).map(|diff| (other, diff)))
            .transpose()?;

        let (mut showings, grades) = showings::of_blocks(&replay, &self.blocks)?;
        showings.extend(showings::of_lesions(&replay, &audits)?);
        let diff_showing = showings.len();
        showings.extend(
            compared
                .iter()
                .flat_map(|(other, diff)| showings::of_diff([run, other], diff))
                .collect::<Result<Vec<_>>>()?,
        );
        let run_figures = run_figures::all(&replay, &grades)?;
        let loop_figure =
            rig.circuit().map(|_| run_figures::the_loop(&templates, run)).transpose()?;
        let diff_figure = compared
            .as_ref()
            .map(|(other, diff)| run_figures::parting([run, other], diff))
            .transpose()?
            .flatten();

        let (manifest, events) = (&run.manifest, run.events()?);
        let body = Path::new(&manifest.experiment.body.model)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let context = json!({
            "name": name_of(run).to_string_lossy(),
            "folder": quoted(&name_of(run)),
            "manifest": manifest,
            "body": body,
            "controller": manifest.describe_controller(),
            "platform": manifest.platform.to_string(),
            "surrogate": manifest.connectome == Some(Origin::Surrogate),
            "whole": run.is_whole(&ledger),
            "planned": if let Length::Blocks(blocks) = manifest.length { Some(blocks) } else { None },
            "summary": ledger.summary(),
            "cycles": ledger.blocks() / manifest.experiment.cycle.len() as u64,
            "more_blocks": ledger.blocks() % manifest.experiment.cycle.len() as u64,
            "simulated": span_of_time(run.simulated_s(ledger.blocks())),
            "wall": span_of_time(events.wall_s()),
            "evidence": evidence::of(run, &ledger, &events)?,
            "grade_titles": grades.first().map(|episode| episode.grade.titles()),
            "grades": grades.iter().map(|episode| (&episode.name, episode.grade.shown())).collect::<Vec<_>>(),
            "figures": run_figures,
            "ports": rig.circuit().map(ports::of),
            "diagram": loop_figure,
            "terms": organism_connectome::FLYWIRE_TERMS,
            "audits": audits,
            "unfinished": unfinished.iter().map(|audit| quoted(audit.name.as_ref())).collect::<Vec<_>>(),
            "diff": compared.as_ref().map(|(other, diff)| diff_context(other, diff, diff_figure.as_ref(), diff_showing)),
            "viewer": { "frame": FRAME, "paints": PAINTS, "showings": showings },
        });
        let html = templates
            .get_template("report.html")
            .and_then(|page| page.render(Serde(&context)))
            .context("the report")?;

        let of_audits = audits.iter().flat_map(|audit| &audit.figures);
        let all: Vec<&Figure> =
            run_figures.iter().chain(&loop_figure).chain(&diff_figure).chain(of_audits).collect();
        files::create_folder(figures)?;
        let source = format!(
            "Run {:.16}: {}.",
            ledger.head().unwrap_or_default(),
            manifest.describe_controller()
        );
        all.par_iter().try_for_each(|figure| figure.write(figures, &source))?;
        files::write(page, &html)?;
        Ok(Written {
            bytes: html.len(),
            figures: all.iter().map(|figure| figure.name.clone()).collect(),
        })
    }
}

fn diff_context(other: &Run, diff: &Diff, figure: Option<&Figure>, showing: usize) -> Value {
    // A path in a setting is shown by its last part, as the run's own is.
    let rows = diff.ledger.iter().chain(&diff.settings).map(|setting| match setting.key.as_str() {
        "connectome.source" | "body.model" => {
            let name = |value: &Value| {
                Path::new(value.as_str().unwrap_or_default())
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            };
            [setting.key.clone(), name(&setting.values[0]), name(&setting.values[1])]
        }
        _ => setting.shown(),
    });
    json!({
        "other": name_of(other).to_string_lossy(),
        "sentences": diff.sentences(),
        "rows": rows.collect::<Vec<_>>(),
        "figure": figure,
        "showing": diff.block.map(|_| showing),
    })
}

fn span_of_time(seconds: f64) -> String {
    match seconds {
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

//! `report.html`: one page that holds everything, opens offline, and takes every number from the run.

mod audit_figures;
mod audit_section;
mod clip;
mod evidence;
mod methods;
mod motion;
mod ports;
mod raster;
mod run_figures;
mod showings;

use std::path::Path;

use organism_audits::audit::Audit;
use organism_audits::{Diff, Replay, diff};
use organism_base::{Result, ensure};
use organism_connectome::Origin;
use organism_runs::{Length, Run, quoted};
use serde_json::{Value, json};

use self::audit_section::AuditSection;
use crate::figure::Figure;
use crate::page::{Page, Written, name_of, render, without_paths};
use crate::scene::marks::{FRAME, PAINTS};

/// What to put in a report, beyond the run itself.
pub struct Report<'a> {
    pub run: &'a Run,
    /// To watch, beside the first of each situation.
    pub blocks: Vec<u64>,
    /// To compare with.
    pub other: Option<&'a Run>,
}

impl Report<'_> {
    /// Writes the page and its figures.
    pub fn write(&self, page: &Page) -> Result<Written> {
        page.check()?;
        let run = self.run;
        let ((ledger, events), rig) = (run.inspect()?, run.rig(None)?);
        ensure!(ledger.blocks() > 0, "{} has no finished block yet", run.folder.display());
        let replay = Replay::new(run, &rig, &ledger)?;
        let (mut finished, unfinished): (Vec<_>, Vec<_>) =
            Audit::all(run)?.into_iter().partition(Audit::is_finished);
        // The widest audit is the one to read first.
        finished.sort_by_key(|audit| {
            std::cmp::Reverse(audit.design.organs.len() * audit.design.situations.len())
        });
        let audits = finished.into_iter().map(AuditSection::new).collect::<Result<Vec<_>>>()?;
        let compared =
            self.other.map(|other| diff([run, other]).map(|diff| (other, diff))).transpose()?;

        let (mut showings, grades) = showings::of_blocks(&replay, &self.blocks)?;
        showings.extend(showings::of_lesions(&replay, &audits)?);
        let diff_showing = showings.len();
        showings.extend(
            compared
                .iter()
                .flat_map(|(other, diff)| showings::of_diff([run, other], diff))
                .collect::<Result<Vec<_>>>()?,
        );
        let mut run_figures = Vec::from_iter(motion::figure(&replay)?);
        run_figures.extend(run_figures::all(&replay, &grades)?);
        let loop_figure = rig.circuit().map(|_| run_figures::the_loop(run)).transpose()?;
        let diff_figure = compared
            .as_ref()
            .map(|(other, diff)| run_figures::parting([run, other], diff))
            .transpose()?
            .flatten();

        let (manifest, controller) =
            (&run.manifest, without_paths(&run.manifest.describe_controller()));
        let body = Path::new(&manifest.experiment.body.model)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut context = json!({
                   "caveats": run.caveats(&events),
        "methods": methods::paragraph(run, &rig, &ledger, &Vec::from_iter(audits.iter().map(|section| &section.audit.design))),
                   "rewired": manifest.experiment.connectome.is_rewired() && manifest.connectome.is_some(),
                   "unwatched": ledger.by_situation().len().saturating_sub(showings::MAX_SITUATIONS),
                   "manifest": manifest,
                   "body": body,
                   "controller": controller,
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
        for key in ["name", "folder", "where"] {
            context[key] = Page::about(&run.folder)[key].take();
        }

        let of_audits = audits.iter().flat_map(|audit| &audit.figures);
        let all: Vec<&Figure> =
            run_figures.iter().chain(&loop_figure).chain(&diff_figure).chain(of_audits).collect();
        let source = format!(
            "Run {:.16}: {controller}. {}",
            ledger.head().unwrap_or_default(),
            run.caveats(&events).join(" ")
        );
        page.write(&render("report.html", &context)?, &all, &source)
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
        _ => {
            let values = setting.values.each_ref().map(|value| {
                value.as_str().map_or(value.clone(), |text| without_paths(text).into())
            });
            organism_audits::Setting { key: setting.key.clone(), values }.shown()
        }
    });
    json!({
        "other": name_of(&other.folder),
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

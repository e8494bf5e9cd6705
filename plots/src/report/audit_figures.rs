//! The figures of one audit. Which there are depends on what it varied.

use std::collections::BTreeSet;

use organism_audits::audit::{Audit, Effect, Outcome, Results};
use organism_base::Result;
use plotters::style::RGBColor;

use crate::charts::{Estimate, Heat, Intervals, Lines, Series, Tile, span};
use crate::figure::{Figure, Panel};
use crate::palette::{BLUE, ORANGE, category};

const MAX_PANELS: usize = 18;
const MAX_ROWS: usize = 24;
const SCREEN_ROWS: usize = 10;
const EFFECT: &str = "change in mean reward";
const DOTS: &str = "Lines are 95% intervals. A solid dot passes the permutation test at a false-discovery rate of 5%.";

/// Each label once, in order of first appearance.
pub fn labels<'a>(effects: impl Iterator<Item = &'a Effect>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    effects.map(Effect::label).filter(|label| seen.insert(label.clone())).collect()
}

struct Drawing<'a> {
    audit: &'a Audit,
    results: &'a Results,
    /// The rows that are not controls.
    organs: Vec<&'a Effect>,
    /// The first checkpoint, and the last if it is another.
    ends: Vec<u64>,
    situations: &'a [String],
}

pub fn all(audit: &Audit, results: &Results) -> Result<Vec<Figure>> {
    let design = &audit.design;
    let mut ends: Vec<u64> = design
        .checkpoints
        .first()
        .into_iter()
        .chain(design.checkpoints.last())
        .map(|end| end.0)
        .collect();
    ends.dedup();
    let organs = results.effects.iter().filter(|effect| effect.control == 0).collect();
    let drawing = Drawing {
        audit,
        results,
        organs,
        ends,
        situations: &design.situations[..design.situations.len().min(MAX_PANELS)],
    };
    let mut figures = match design.screen {
        true => vec![drawing.screen()?],
        false => vec![drawing.heat()?, drawing.intervals()?, drawing.dose()?, drawing.course()?],
    };
    figures.extend([drawing.controls()?, drawing.shapley()?]);
    figures.retain(|figure| !figure.panels.is_empty());
    Ok(figures)
}

fn stage(checkpoint: u64) -> String {
    if checkpoint == 0 { "fresh".into() } else { format!("trained, after block {checkpoint}") }
}

fn estimate(effect: &Effect, colour: RGBColor) -> Estimate {
    Estimate {
        value: effect.effect,
        interval: effect.ci_low.zip(effect.ci_high),
        colour,
        solid: effect.outcome == Outcome::Effect,
    }
}

fn reach<'a>(effects: impl IntoIterator<Item = &'a &'a Effect>) -> std::ops::Range<f64> {
    span(
        effects
            .into_iter()
            .flat_map(|effect| [Some(effect.effect), effect.ci_low, effect.ci_high])
            .flatten()
            .chain([0.0]),
    )
}

fn curve(colour: RGBColor, rows: &[&Effect], x: fn(&Effect) -> f64) -> Series {
    let band = rows.iter().filter_map(|row| Some((x(row), row.ci_low?, row.ci_high?))).collect();
    Series { band, ..Series::new(colour, rows.iter().map(|row| (x(row), row.effect))) }
}

impl<'a> Drawing<'a> {
    fn figure(&self, name: &str, title: &str, caption: &str, panels: Vec<Panel>) -> Figure {
        Figure::new(&format!("audit-{}-{name}", self.audit.name), title, caption, panels)
    }

    fn rows(&self, wanted: impl Fn(&Effect) -> bool) -> Vec<&'a Effect> {
        self.organs.iter().copied().filter(|effect| wanted(effect)).collect()
    }

    fn labels(&self, most: usize) -> Vec<String> {
        labels(self.organs.iter().copied()).into_iter().take(most).collect()
    }

    fn last(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    fn heat(&self) -> Result<Figure> {
        let (rows, full) = (
            self.labels(MAX_ROWS),
            self.organs.iter().fold(0.1, |most, row| row.effect.abs().max(most)),
        );
        let panel = |&checkpoint: &u64| {
            Heat { title: &stage(checkpoint), rows: &rows, columns: self.situations, full }.draw(
                |organ, situation| {
                    let found = self.rows(|row| {
                        row.checkpoint == checkpoint
                            && row.situation == situation
                            && row.label() == organ
                    });
                    found.first().map_or(Tile::Missing, |row| match row.outcome {
                        Outcome::Effect => Tile::Value(row.effect),
                        Outcome::NoDetectableEffect => Tile::Doubtful(row.effect),
                        Outcome::Identical => Tile::Identical,
                    })
                },
            )
        };
        let caption = "Cut less intact. A grey = means identical to the bit on every seed: the block never called on the organ. A value in brackets differs, but could be chance.";
        Ok(self.figure(
            "effects",
            "Change in mean reward, by organ and situation",
            caption,
            self.ends.iter().map(panel).collect::<Result<_>>()?,
        ))
    }

    fn intervals(&self) -> Result<Figure> {
        let stages = || self.ends.iter().copied().zip([BLUE, ORANGE]);
        let panel = |organ: &String| {
            let own = self.rows(|row| row.label() == *organ && row.outcome != Outcome::Identical);
            let row = |situation: &String| {
                let find = |(checkpoint, colour)| {
                    Some(estimate(
                        own.iter().find(|row| {
                            row.checkpoint == checkpoint && row.situation == *situation
                        })?,
                        colour,
                    ))
                };
                (situation.clone(), stages().filter_map(find).collect())
            };
            Intervals {
                title: organ,
                x_label: EFFECT,
                range: reach(&self.organs),
                rows: self.situations.iter().map(row).collect(),
            }
            .draw()
        };
        let panels = self
            .labels(MAX_PANELS)
            .iter()
            .filter(|_| {
                self.results.seeds > 1
                    && self.organs.iter().all(|row| row.fraction == self.organs[0].fraction)
            })
            .map(panel)
            .collect::<Result<_>>()?;
        let caption = format!("{DOTS} An empty row is identical to the bit.");
        Ok(self
            .figure("intervals", "Effects and their intervals", &caption, panels)
            .with_legend(stages().map(|(checkpoint, colour)| (stage(checkpoint), colour))))
    }

    fn dose(&self) -> Result<Figure> {
        let mut panels = Vec::new();
        for (organ, situation) in self
            .audit
            .design
            .organs
            .iter()
            .flat_map(|organ| self.situations.iter().map(move |s| (organ, s)))
        {
            let mut rows = self.rows(|row| {
                (&row.organ, &row.situation, row.checkpoint) == (organ, situation, self.last())
            });
            rows.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));
            if rows.len() > 1
                && rows.iter().any(|row| row.outcome != Outcome::Identical)
                && panels.len() < MAX_PANELS
            {
                let series = vec![curve(BLUE, &rows, |row| 100.0 * row.fraction)];
                panels.push(
                    Lines {
                        title: &format!("{situation}: {organ}"),
                        x_label: "% of its cells",
                        y_label: EFFECT,
                        series,
                        y_includes: &[0.0],
                        mark: None,
                    }
                    .draw()?,
                );
            }
        }
        Ok(self.figure(
            "dose",
            "Dose and response",
            &format!("With 95% intervals; {}.", stage(self.last())),
            panels,
        ))
    }

    fn course(&self) -> Result<Figure> {
        let panel = |organ: &String| {
            let series = |(at, situation): (usize, &String)| {
                let rows = self.rows(|row| row.situation == *situation && row.label() == *organ);
                Series {
                    band: Vec::new(),
                    ..curve(category(at), &rows, |row| row.checkpoint as f64)
                }
            };
            let series = self.situations.iter().enumerate().map(series).collect();
            Lines {
                title: organ,
                x_label: "checkpoint (block)",
                y_label: EFFECT,
                series,
                y_includes: &[-0.2, 0.2],
                mark: None,
            }
            .draw()
        };
        let panels = self
            .labels(MAX_PANELS)
            .iter()
            .filter(|_| self.audit.design.checkpoints.len() > 2)
            .map(panel)
            .collect::<Result<_>>()?;
        let legend =
            self.situations.iter().enumerate().map(|(at, situation)| (situation, category(at)));
        Ok(self
            .figure(
                "course",
                "Effects over the run",
                "The same scenes and noise at every checkpoint.",
                panels,
            )
            .with_legend(legend))
    }

    /// A panel for each situation that has any of `rows`, whose labels give the rate of success.
    fn by_situation(&self, rows: &[&Effect], most: usize) -> Result<Vec<Panel>> {
        let panel = |situation: &String| {
            let own: Vec<_> =
                rows.iter().filter(|row| row.situation == *situation).take(most).collect();
            let title =
                format!("{situation}: {:.0}% success intact", 100.0 * own.first()?.intact_success);
            let labelled = |row: &&&Effect| {
                (
                    format!(
                        "{} ({:.0}%)",
                        crate::figure::shortened(&row.label(), 25),
                        100.0 * row.cut_success
                    ),
                    vec![estimate(row, BLUE)],
                )
            };
            Some(
                Intervals {
                    title: &title,
                    x_label: EFFECT,
                    range: reach(rows),
                    rows: own.iter().map(labelled).collect(),
                }
                .draw(),
            )
        };
        self.situations.iter().filter_map(panel).collect()
    }

    fn screen(&self) -> Result<Figure> {
        let rows =
            self.rows(|row| row.checkpoint == self.last() && row.outcome != Outcome::Identical);
        let caption = format!(
            "Each active type was cut in turn ({}); beside its name is the rate of success without it. {DOTS}",
            stage(self.last())
        );
        Ok(self.figure(
            "screen",
            "The cell types that matter most",
            &caption,
            self.by_situation(&rows, SCREEN_ROWS)?,
        ))
    }

    fn controls(&self) -> Result<Figure> {
        let rows: Vec<&Effect> = self
            .results
            .effects
            .iter()
            .filter(|row| row.control == 1 && row.checkpoint == 0)
            .collect();
        let caption = format!(
            "On a fresh organism; beside each control is its rate of success. Each seed has its own rewiring, calibrated as the real wiring is, and its own random lesion, of an organ's size. {DOTS}"
        );
        Ok(self.figure("controls", "Null controls", &caption, self.by_situation(&rows, MAX_ROWS)?))
    }

    fn shapley(&self) -> Result<Figure> {
        const ALL: &str = "all together";
        let shares = &self.results.shapley;
        let rows: Vec<String> =
            self.audit.design.organs.iter().cloned().chain([ALL.into()]).collect();
        let full = shares
            .iter()
            .fold(0.1, |most, share| share.whole_gap.abs().max(share.shapley.abs()).max(most));
        let panel = |&checkpoint: &u64| {
            Heat { title: &stage(checkpoint), rows: &rows, columns: self.situations, full }.draw(
                |organ, situation| {
                    let mut game = shares.iter().filter(|share| {
                        share.checkpoint == checkpoint && share.situation == situation
                    });
                    match game.clone().find(|share| share.organ == organ) {
                        Some(share)
                            if share
                                .ci_low
                                .zip(share.ci_high)
                                .is_some_and(|(low, high)| low * high > 0.0) =>
                        {
                            Tile::Value(share.shapley)
                        }
                        Some(share) => Tile::Doubtful(share.shapley),
                        None => {
                            game.next().map_or(Tile::Missing, |share| Tile::Value(share.whole_gap))
                        }
                    }
                },
            )
        };
        let panels =
            self.ends.iter().filter(|_| !shares.is_empty()).map(panel).collect::<Result<_>>()?;
        let caption = "Each organ's share of what cutting them all does to mean reward, from every combination. A column sums to its last row. A value is in brackets if its 95% interval holds zero.";
        Ok(self.figure("shapley", "Shapley values", caption, panels))
    }
}

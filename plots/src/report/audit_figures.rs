//! The figures of one audit. Which there are depends on what it varied.

use std::collections::BTreeMap;

use organism_audits::audit::{Audit, Effect, Outcome, Results};
use organism_base::{Result, counted};
use organism_harness::Measure;
use plotters::style::RGBColor;

use crate::charts::{Estimate, Heat, Intervals, Lines, Series, Tile, span};
use crate::figure::{Figure, Panel, largest};
use crate::palette::{BLUE, ORANGE, category};

const MAX_PANELS: usize = 18;
const MAX_ROWS: usize = 40;
const SCREEN_ROWS: usize = 10;

const DOTS: &str = "Lines are 95% intervals. A solid dot passes the permutation test at a false-discovery rate of 5%.";

/// Each key once, in order of first appearance, with the size of its largest effect.
fn sized(effects: &[&Effect], key: fn(&Effect) -> String) -> Vec<(String, f64)> {
    let (mut places, mut keys) = (BTreeMap::new(), Vec::<(String, f64)>::new());
    for effect in effects {
        let at = *places.entry(key(effect)).or_insert(keys.len());
        keys.extend((at == keys.len()).then(|| (key(effect), 0.0)));
        keys[at].1 = keys[at].1.max(effect.effect.abs());
    }
    keys
}

fn largest_keys(
    effects: &[&Effect],
    key: fn(&Effect) -> String,
    most: usize,
    things: &str,
) -> (Vec<String>, String) {
    let (kept, note) = largest(sized(effects, key), most, things, |sized| sized.1);
    (kept.into_iter().map(|sized| sized.0).collect(), note)
}

/// At most this many labels, and what must be said if that is not all.
pub fn largest_labels(effects: &[&Effect], most: usize) -> (Vec<String>, String) {
    largest_keys(effects, Effect::label, most, "conditions")
}

/// The figures of one measure.
struct Drawing<'a> {
    audit: &'a Audit,
    results: &'a Results,
    measure: &'a Measure,
    /// What an axis of effects is called.
    axis: String,
    /// Of the figures' files.
    stem: String,
    /// What every caption ends with.
    note: String,
    /// The rows that are not controls.
    organs: Vec<&'a Effect>,
    /// The first checkpoint, and the last if it is another.
    ends: Vec<u64>,
    situations: Vec<String>,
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
    let mut figures = Vec::new();
    for (at, measure) in design.measures.iter().enumerate() {
        let own: Vec<&Effect> =
            results.effects.iter().filter(|effect| effect.measure() == measure).collect();
        let (mut situations, rest) =
            largest_keys(&own, |effect| effect.situation.clone(), MAX_PANELS, "situations");
        situations.sort_by_key(|name| design.situations.iter().position(|own| own == name));
        let drawing = Drawing {
            audit,
            results,
            measure,
            axis: format!("change in {}", measure.title()),
            stem: format!(
                "audit-{}{}",
                audit.name,
                if at == 0 { String::new() } else { format!("-measure{}", at + 1) }
            ),
            note: format!(
                "{rest} The organs are {}. {}Each comparison has {} of {}.",
                results.verb,
                results.times,
                results.units,
                counted(results.steps, "step")
            ),
            organs: own.into_iter().filter(|effect| effect.control == 0).collect(),
            ends: ends.clone(),
            situations,
        };
        match design.screen {
            true => figures.push(drawing.screen()?),
            false => figures.extend([
                drawing.heat()?,
                drawing.intervals()?,
                drawing.dose()?,
                drawing.course()?,
            ]),
        }
        figures.extend([drawing.controls()?, drawing.shapley()?]);
    }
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
        units: Vec::new(),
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
        Figure::new(
            &format!("{}-{name}", self.stem),
            title,
            &format!("{caption}{}", self.note),
            panels,
        )
    }

    fn rows(&self, wanted: impl Fn(&Effect) -> bool) -> Vec<&'a Effect> {
        self.organs.iter().copied().filter(|effect| wanted(effect)).collect()
    }

    fn is_tested(&self) -> bool {
        self.audit.design.seeds > self.audit.design.seeds_per_unit()
    }

    /// What the dots and lines mean. One seed gives neither an interval nor a test.
    fn dots(&self) -> &str {
        if self.is_tested() { DOTS } else { "Nothing is tested." }
    }

    fn last(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    fn heat(&self) -> Result<Figure> {
        let ((rows, rest), full) = (
            largest_labels(&self.organs, MAX_ROWS),
            self.organs.iter().fold(0.1, |most, row| row.effect.abs().max(most)),
        );
        let panel = |&checkpoint: &u64| {
            Heat { title: &stage(checkpoint), rows: &rows, columns: &self.situations, full }.draw(
                |organ, situation| {
                    let found = self.rows(|row| {
                        row.checkpoint == checkpoint
                            && row.situation == situation
                            && row.label() == organ
                    });
                    found.first().map_or(Tile::Missing, |row| match row.outcome {
                        Outcome::Effect => Tile::Value(row.effect),
                        Outcome::NoDetectableEffect if !self.is_tested() => Tile::Value(row.effect),
                        Outcome::NoDetectableEffect => Tile::Doubtful(row.effect),
                        Outcome::Identical => Tile::Identical,
                    })
                },
            )
        };
        let chance = if self.is_tested() {
            "A value in brackets differs, but could be chance."
        } else {
            self.dots()
        };
        let caption = &format!(
            "Altered less intact. A grey = means identical to the bit on every seed. {chance}{rest}"
        );
        Ok(self.figure(
            "effects",
            &format!("Change in {:.60}, by organ and situation", self.measure.title()),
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
                x_label: &self.axis,
                range: reach(&self.organs),
                rows: self.situations.iter().map(row).collect(),
            }
            .draw()
        };
        let (labels, rest) = largest_labels(&self.organs, MAX_PANELS);
        let panels = labels
            .iter()
            .filter(|_| {
                self.is_tested()
                    && self.organs.iter().all(|row| row.fraction == self.organs[0].fraction)
            })
            .map(panel)
            .collect::<Result<_>>()?;
        let caption = format!("{DOTS} An empty row is identical to the bit.{rest}");
        Ok(self
            .figure("intervals", "Effects and their intervals", &caption, panels)
            .with_legend(stages().map(|(checkpoint, colour)| (stage(checkpoint), colour))))
    }

    fn dose(&self) -> Result<Figure> {
        let mut curves = Vec::new();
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
            curves.extend(
                (rows.len() > 1 && rows.iter().any(|row| row.outcome != Outcome::Identical))
                    .then_some(rows),
            );
        }
        let (curves, rest) = largest(curves, MAX_PANELS, "curves", |rows| {
            rows.iter().map(|row| row.effect.abs()).fold(0.0, f64::max)
        });
        let panel = |rows: &Vec<&Effect>| {
            Lines {
                title: &format!("{}: {}", rows[0].situation, rows[0].organ),
                x_label: "% of its cells",
                y_label: &self.axis,
                series: vec![curve(BLUE, rows, |row| 100.0 * row.fraction)],
                y_includes: &[0.0],
                ..Lines::default()
            }
            .draw()
        };
        let bands = if self.is_tested() { " Bands are 95% intervals." } else { "" };
        let caption = format!(
            "The organism is {}.{bands} Curves that are identical to the bit are left out.{rest}",
            stage(self.last())
        );
        Ok(self.figure(
            "dose",
            "Dose and response",
            &caption,
            curves.iter().map(panel).collect::<Result<_>>()?,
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
                y_label: &self.axis,
                series,
                y_includes: &[-0.2, 0.2],
                ..Lines::default()
            }
            .draw()
        };
        let (labels, rest) = largest_labels(&self.organs, MAX_PANELS);
        let panels = labels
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
                &format!("The same scenes and noise at every checkpoint.{rest}"),
                panels,
            )
            .with_legend(legend))
    }

    /// A panel for each situation that has any of `rows`, whose labels give the rate of success.
    fn by_situation(&self, rows: &[&Effect], most: usize) -> Result<Vec<Panel>> {
        let panel = |situation: &String| {
            let own: Vec<_> = rows.iter().filter(|row| row.situation == *situation).collect();
            let (own, _) = largest(own, most, "rows", |row| row.effect.abs());
            let success = |share: Option<f64>, words: &str| {
                share.map_or(String::new(), |share| format!(" ({:.0}%{words})", 100.0 * share))
            };
            let title =
                format!("{situation}{}", success(own.first()?.intact_success, " success intact"));
            let labelled = |row: &&&Effect| {
                (
                    format!("{}{}", row.label(), success(row.cut_success, "")),
                    vec![estimate(row, BLUE)],
                )
            };
            Some(
                Intervals {
                    title: &title,
                    x_label: &self.axis,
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
            "Each active type in turn ({}), and for each situation the {SCREEN_ROWS} with the largest effects. Beside its name is the rate of success. {}",
            stage(self.last()),
            self.dots()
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
            .filter(|row| {
                row.control == 1 && row.checkpoint == self.ends[0] && row.measure() == self.measure
            })
            .collect();
        let caption = format!(
            "The organism is {}; beside each control is its rate of success. A direct wire has no network, and \"ports only\" only the cells that inputs drive and read-outs hear. A rewiring or a random lesion is drawn anew for each seed. At most the {MAX_ROWS} largest are shown. {}",
            stage(self.ends[0]),
            self.dots()
        );
        Ok(self.figure("controls", "Controls", &caption, self.by_situation(&rows, MAX_ROWS)?))
    }

    fn shapley(&self) -> Result<Figure> {
        const ALL: &str = "all together";
        let mut shares = self.results.shapley.clone();
        shares.retain(|share| share.measure.as_ref().unwrap_or(&Measure::Reward) == self.measure);
        let rows: Vec<String> =
            self.audit.design.organs.iter().cloned().chain([ALL.into()]).collect();
        let full = shares
            .iter()
            .fold(0.1, |most, share| share.whole_gap.abs().max(share.shapley.abs()).max(most));
        let panel = |&checkpoint: &u64| {
            Heat { title: &stage(checkpoint), rows: &rows, columns: &self.situations, full }.draw(
                |organ, situation| {
                    let mut game = shares.iter().filter(|share| {
                        share.checkpoint == checkpoint && share.situation == situation
                    });
                    match game.clone().find(|share| share.organ == organ) {
                        Some(share)
                            if share
                                .ci_low
                                .zip(share.ci_high)
                                .is_none_or(|(low, high)| low * high > 0.0) =>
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
        let chance = if self.is_tested() {
            "A value is in brackets if its 95% interval holds zero."
        } else {
            self.dots()
        };
        let caption = &format!(
            "Each organ's share of what all together do to {}, from every combination. A column sums to its last row. {chance}",
            self.measure.title()
        );
        Ok(self.figure("shapley", "Shapley values", caption, panels))
    }
}

//! What an audit comes to, in words: for each situation, where each effect lies.

use organism_base::{counted, decimal, shortened};
use organism_connectome::Rewiring;
use organism_harness::Measure;
use serde::Serialize;

use super::condition::Condition;
use super::effects::{Effect, Outcome, Results};

/// How many effects are told of in one situation and measure.
const MOST: usize = 6;

/// The findings in one situation, on the last checkpoint.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Its name.
    pub situation: String,
    /// The largest effects first, and then what the controls say.
    pub sentences: Vec<String>,
}

impl Results {
    /// One for each situation. They are made anew from the rows, and are not stored.
    pub fn findings(&self) -> Vec<Finding> {
        let last =
            self.effects.iter().filter(|row| row.control == 0).map(|row| row.checkpoint).max();
        let rows: Vec<&Effect> =
            self.effects.iter().filter(|row| Some(row.checkpoint) == last).collect();
        let mut groups: Vec<(&str, &Measure)> = Vec::new();
        for group in rows.iter().map(|row| (&*row.situation, row.measure())) {
            groups.extend((!groups.contains(&group)).then_some(group));
        }
        let mut findings: Vec<Finding> = Vec::new();
        for (situation, measure) in groups {
            let own: Vec<&Effect> = rows
                .iter()
                .copied()
                .filter(|row| (&*row.situation, row.measure()) == (situation, measure))
                .collect();
            let mut sentences = self.of_organs(&own);
            match findings.iter_mut().find(|finding| finding.situation == situation) {
                Some(finding) => finding.sentences.extend(sentences),
                None => {
                    sentences.extend(
                        unheard(&own)
                            .into_iter()
                            .chain(self.of_controls(&own))
                            .chain(self.of_nulls(situation, measure)),
                    );
                    findings.push(Finding { situation: situation.into(), sentences });
                }
            }
        }
        findings
    }

    /// `rows` are of one situation and measure.
    fn of_organs(&self, rows: &[&Effect]) -> Vec<String> {
        let organs = || rows.iter().copied().filter(|row| row.control == 0);
        let mut found: Vec<&Effect> =
            organs().filter(|row| row.outcome == Outcome::Effect).collect();
        found.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        let told = |row: &&Effect| {
            format!(
                "{} {}: {}.{}",
                shortened(&row.label(), 80),
                self.verb,
                change(row),
                place(row, rows)
            )
        };
        let mut sentences: Vec<String> = found.iter().take(MOST).map(told).collect();
        sentences.extend(
            (found.len() > MOST).then(|| {
                format!("It has {} besides.", counted(found.len() - MOST, "smaller effect"))
            }),
        );

        let (mut untested, doubtful): (Vec<&Effect>, Vec<&Effect>) = organs()
            .filter(|row| row.outcome == Outcome::NoDetectableEffect)
            .partition(|row| row.thwarted);
        untested.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        let told = |row: &&Effect| {
            format!(
                "{} {}: {}, over too few to test ({}).",
                shortened(&row.label(), 80),
                self.verb,
                change(row),
                self.units
            )
        };
        sentences.extend(untested.iter().take(MOST).map(told));
        if let Some(first) = doubtful.first() {
            let names = match doubtful.len() > MOST {
                true => format!("{} others", doubtful.len()),
                false => Vec::from_iter(doubtful.iter().map(|row| shortened(&row.label(), 40)))
                    .join(", "),
            };
            let size = doubtful.iter().filter_map(|row| row.ruled_out.flatten()).reduce(f64::max);
            let limit = size
                .map_or(String::new(), |size| format!("; one above {} is ruled out", bound(size)));
            sentences
                .push(format!("No effect on {} is detected for {names}{limit}.", first.measure()));
        } else if sentences.is_empty() && organs().next().is_some() {
            sentences.push(format!("No organ changes one bit of {}.", rows[0].measure()));
        }
        sentences
    }
}

/// Rounded up, so that it stays true.
fn bound(size: f64) -> String {
    decimal((1000.0 * size).ceil().max(1.0) / 1000.0, 3, false)
}

/// Such as `reward 0.61 to 0.12, success 100% to 0%`.
fn change(row: &Effect) -> String {
    let success =
        row.intact_success.zip(row.cut_success).filter(|_| *row.measure() != Measure::Success);
    let success = success
        .map(|(intact, cut)| format!(", success {:.0}% to {:.0}%", 100.0 * intact, 100.0 * cut));
    let [intact, cut] = [row.intact, row.cut].map(|value| decimal(value, 2, false));
    format!(
        "{} {intact} to {cut}{}",
        shortened(&row.measure().to_string(), 60),
        success.unwrap_or_default()
    )
}

fn control<'a>(rows: &[&'a Effect], condition: Condition) -> Option<&'a Effect> {
    rows.iter().copied().find(|row| row.control == 1 && row.organ == condition.label())
}

/// Where an organ's effect lies. An audit of format 1 cannot tell.
fn place(row: &Effect, rows: &[&Effect]) -> String {
    let (Some(cells), Some(ports), Some(also_cut)) = (row.cells, row.port_cells, &row.also_cut)
    else {
        return String::new();
    };
    let organ = || row.organ.clone();
    if !also_cut.is_empty() {
        let alone = control(rows, Condition::CellsAlone { organ: organ() });
        if alone.is_none_or(|alone| alone.outcome != Outcome::Effect) {
            let rest = alone.map_or(String::new(), |alone| {
                format!("; its {} alone {}", counted(cells, "cell"), nothing(alone))
            });
            return format!(" It lies in an engineered part, the {also_cut}{rest}.");
        }
    }
    let besides = if also_cut.is_empty() {
        String::new()
    } else {
        format!(" An engineered part, the {also_cut}, is cut too.")
    };
    let others = counted(cells - ports, "other cell");
    let place = match control(rows, Condition::ExceptPorts { organ: organ(), activate_hz: None }) {
        _ if ports == 0 => "It lies in the wiring between the ports".into(),
        _ if ports == cells && row.fraction == 1.0 => {
            "It lies in the ports, which we chose: all its cells are ports".into()
        }
        // The control is of the whole organ.
        Some(_) if row.fraction != 1.0 => {
            format!("Up to {ports} of these {cells} cells are ports, which we chose")
        }
        Some(rest) if rest.thwarted => format!(
            "{ports} of its {cells} cells are ports, and there are too few units to tell their part"
        ),
        Some(rest) if rest.outcome == Outcome::Effect && rest.effect * row.effect < 0.0 => {
            format!(
                "It lies in its {}, which we chose; its {others} alone work the other way",
                counted(ports, "port cell")
            )
        }
        Some(rest) if rest.outcome == Outcome::Effect => format!(
            "It lies at least partly in the wiring between the ports: its {others} alone give {}",
            change(rest)
        ),
        Some(rest) => format!(
            "It lies in its {}, which we chose; its {others} {}",
            counted(ports, "port cell"),
            nothing(rest)
        ),
        None => format!("{ports} of its {cells} cells are ports, which we chose"),
    };
    format!(" {place}.{besides}")
}

/// Said of some cells whose row shows no effect.
fn nothing(row: &Effect) -> String {
    match row.ruled_out.flatten() {
        _ if row.outcome == Outcome::Identical => "change no bit".into(),
        Some(size) => format!("have no effect above {}", bound(size)),
        None => "have no detectable effect".into(),
    }
}

fn unheard(rows: &[&Effect]) -> Vec<String> {
    let silent = rows
        .iter()
        .filter(|row| row.control == 0 && row.same_motion && row.activate_hz > Some(0.0));
    let told = |row: &&Effect| {
        format!(
            "No read-out hears {}, or too faintly to change an action. That is a limit of our read-outs, and says nothing of the fly.",
            shortened(&row.label(), 80)
        )
    };
    silent.take(MOST).map(told).collect()
}

/// Whether a control does less well than what it is compared with, by success if that is tested.
fn falls_short(row: &Effect) -> bool {
    let is_lower = row
        .intact_success
        .zip(row.cut_success)
        .map_or(row.effect < 0.0, |(intact, cut)| cut < intact);
    is_lower && row.outcome == Outcome::Effect
}

impl Results {
    /// A verdict needs a task that the intact organism does, and enough units to test.
    fn of_controls(&self, rows: &[&Effect]) -> Vec<String> {
        let has_task = |row: &&Effect| {
            row.measure().is_always_taken()
                && row.intact_success.map_or(row.intact != 0.0, |share| share > 0.0)
        };
        let told = |condition, subject: &str, [short, as_good]: [&str; 2]| {
            let row = control(rows, condition).filter(has_task)?;
            Some(match () {
                () if falls_short(row) => {
                    format!("{subject} falls short ({}), {short}.", change(row))
                }
                () if self.seeds_needed.is_some() || row.ci_low.is_none() => {
                    format!("{subject} gives {}, over too few to test.", change(row))
                }
                () => format!("{subject} is not shown to fall short ({}), {as_good}.", change(row)),
            })
        };
        let wire = match self.altered {
            true => control(rows, Condition::DirectWire).filter(has_task).map(|row| {
                format!(
                    "A direct wire, which no lesion or activation of cells can reach, gives {}.",
                    change(row)
                )
            }),
            false => told(
                Condition::DirectWire,
                "A direct wire with no neurons",
                ["so the network adds something", "so this is no evidence for the wiring"],
            ),
        };
        let verdicts =
            ["so the wiring between the ports carries it", "so no neuron between them is needed"];
        wire.into_iter()
            .chain(told(Condition::PortsOnly, "A brain of only the ports", verdicts))
            .collect()
    }

    /// Those of `--controls`, which start fresh.
    fn of_nulls(&self, situation: &str, measure: &Measure) -> Vec<String> {
        let rows: Vec<&Effect> = self
            .effects
            .iter()
            .filter(|row| {
                (&*row.situation, row.measure(), row.checkpoint) == (situation, measure, 0)
            })
            .collect();
        let keeping = Rewiring::SuperClasses;
        let told = |condition, subject: &str| {
            let row = control(&rows, condition)?;
            let verdict =
                if row.outcome == Outcome::Effect { "differs" } else { "is not shown to differ" };
            Some(format!(
                "{subject}, a network rewired by super-class {verdict} ({}).",
                change(row)
            ))
        };
        let ours = told(
            Condition::Rewired { keeping },
            "With the read-outs that we chose for the real one",
        );
        ours.into_iter()
            .chain(told(
                Condition::ChosenAgain { keeping },
                "With both networks' read-outs chosen by one rule",
            ))
            .collect()
    }
}

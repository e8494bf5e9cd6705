//! What an audit comes to, in words: for each situation, where each effect lies.

use organism_base::{counted, decimal, shortened};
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
                    sentences.extend(unheard(&own).into_iter().chain(of_controls(&own)));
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

        let doubtful: Vec<&Effect> =
            organs().filter(|row| row.outcome == Outcome::NoDetectableEffect).collect();
        if let Some(first) = doubtful.first() {
            let names = match doubtful.len() > MOST {
                true => format!("{} others", doubtful.len()),
                false => Vec::from_iter(doubtful.iter().map(|row| shortened(&row.label(), 40)))
                    .join(", "),
            };
            let size = doubtful.iter().filter_map(|row| row.ruled_out.flatten()).reduce(f64::max);
            let bound = size.map_or(String::new(), |size| {
                format!("; one above {} is ruled out", decimal(size, 3, false))
            });
            sentences
                .push(format!("No effect on {} is detected for {names}{bound}.", first.measure()));
        } else if found.is_empty() && organs().next().is_some() {
            sentences.push(format!("No organ changes one bit of {}.", rows[0].measure()));
        }
        sentences
    }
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
        _ if ports == cells => {
            "It lies in the ports, which we chose: all its cells are ports".into()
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
        Some(size) => format!("have no effect above {}", decimal(size, 3, false)),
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

fn of_controls(rows: &[&Effect]) -> Vec<String> {
    // Only reward and success have a better and a worse.
    let is_score = |row: &Effect| row.measure().is_always_taken();
    let is_worse =
        |row: &Effect| match row.intact_success.zip(row.cut_success).filter(|_| is_score(row)) {
            Some((intact, cut)) if cut != intact => cut < intact && row.outcome == Outcome::Effect,
            Some(_) => false,
            None => row.outcome == Outcome::Effect && (row.effect < 0.0 || !is_score(row)),
        };
    let wire = control(rows, Condition::DirectWire).map(|row| match (is_worse(row), is_score(row)) {
        (true, true) => format!("A direct wire with no neurons does worse ({}), so the network adds something.", change(row)),
        (true, false) => format!("A direct wire with no neurons gives another result ({}).", change(row)),
        (false, _) => format!("A direct wire with no neurons is not shown to fall short ({}), so this is no evidence for the wiring.", change(row)),
    });
    let ports = control(rows, Condition::PortsOnly).map(|row| match is_worse(row) {
        true => format!(
            "The ports alone are not enough ({}): the wiring between them carries it.",
            change(row)
        ),
        false => format!("The ports alone are not shown to fall short ({}).", change(row)),
    });
    wire.into_iter().chain(ports).collect()
}

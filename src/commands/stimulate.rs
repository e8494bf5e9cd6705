use std::path::PathBuf;

use anyhow::{Result, ensure};
use organism_harness::{Stimulation, Trial};
use organism_network::connectome::{Connectome, Key, inline_id_files};
use organism_network::{MAX_RATE_HZ, TICKS_PER_MS};
use organism_plots::{Values, is_parquet, write_table};

use super::connectome::{BrainAlone, describe};
use crate::output::{self, Reply};

/// Drive some neurons of a brain with no body, and record every spike
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism stimulate --activate type=LC10a,side=left --rate 100 --out spikes.csv
  organism stimulate --connectome flywire --neurons all --activate sub_class=sugar/water \\
      --silence id=@silenced.txt --rate 150 --trials 30 --out sugar.parquet")]
pub struct Arguments {
    /// The neurons that fire at Poisson times, such as type=LC4|LPLC2,side=left or id=@FILE
    #[arg(long, value_name = "SELECTOR", required = true)]
    activate: Vec<String>,
    /// Their rate
    #[arg(long, value_name = "HZ")]
    rate: f64,
    /// Neurons whose spikes reach no one
    #[arg(long, value_name = "SELECTOR")]
    silence: Vec<String>,
    /// The length of a trial
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    seconds: f64,
    /// How many trials, each from rest and with its own noise
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    trials: u32,
    /// A .csv (trial, t_ms, root_id) or a .parquet (t in seconds, trial, flywire_id, exp_name)
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Parquet's exp_name [default: the file's name]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    brain: BrainAlone,
}

const MAX_SECONDS: f64 = 3600.0;
const SHOWN_NEURONS: usize = 10;

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let Arguments { rate, seconds, trials, ref out, .. } = arguments;
    ensure!((0.0..=MAX_RATE_HZ).contains(&rate), "--rate takes 0 to {MAX_RATE_HZ} Hz");
    ensure!((0.0001..=MAX_SECONDS).contains(&seconds), "--seconds takes 0.0001 to {MAX_SECONDS}");
    let (experiment, loaded) = arguments.brain.load()?;
    let Connectome { neurons, graph } = &loaded.connectome;
    let select = |selectors: &[String]| {
        neurons.select(
            &selectors
                .iter()
                .map(|selector| inline_id_files(selector, ".".as_ref()))
                .collect::<Result<Vec<_>>>()?,
        )
    };
    let ticks_per_s = 1000.0 * TICKS_PER_MS as f64;
    let stimulation = Stimulation {
        activated: select(&arguments.activate)?,
        silenced: select(&arguments.silence)?,
        rate_hz: rate,
        ticks: (seconds * ticks_per_s).round() as u32,
        trials,
    };

    let name = arguments
        .name
        .clone()
        .unwrap_or_else(|| out.file_stem().unwrap_or_default().to_string_lossy().into());
    let header: &[&str] = if is_parquet(out) {
        &["t", "trial", "flywire_id", "exp_name"]
    } else {
        &["trial", "t_ms", "root_id"]
    };
    let (mut counts, mut simulate_s, bar) =
        (vec![0u64; neurons.len()], 0.0, output::bar("{pos}/{len} trials"));
    bar.set_length(trials.into());
    write_table(out, header, |rows| {
        simulate_s = stimulation.run(&experiment, graph, &mut |Trial { number, spikes }| {
            spikes.iter().for_each(|spike| counts[spike.1 as usize] += 1);
            let times = |per_unit: f64| {
                Values::Reals(spikes.iter().map(|spike| f64::from(spike.0) / per_unit).collect())
            };
            let trial = Values::Integers(vec![number.into(); spikes.len()]);
            let ids = Values::Integers(
                spikes.iter().map(|spike| neurons.ids()[spike.1 as usize] as i64).collect(),
            );
            bar.inc(1);
            rows(match is_parquet(out) {
                true => {
                    vec![times(ticks_per_s), trial, ids, Values::Texts(vec![&name; spikes.len()])]
                }
                false => vec![trial, times(TICKS_PER_MS as f64), ids],
            })
        })?;
        Ok(())
    })?;
    drop(bar);

    let mut responders: Vec<u32> =
        (0..neurons.len() as u32).filter(|&cell| counts[cell as usize] > 0).collect();
    responders.retain(|cell| stimulation.activated.binary_search(cell).is_err());
    responders.sort_by_key(|&cell| std::cmp::Reverse(counts[cell as usize]));
    let rate_of = |cell: u32| counts[cell as usize] as f64 / (seconds * f64::from(trials));
    let labels = |cell: u32| {
        [
            neurons.ids()[cell as usize].to_string(),
            neurons.label(Key::Type, cell).into(),
            neurons.label(Key::Side, cell).into(),
        ]
    };
    let rows = responders
        .iter()
        .take(SHOWN_NEURONS)
        .map(|&cell| [&labels(cell)[..], &[format!("{:.1}", rate_of(cell))]].concat());
    let (spikes, activated) = (counts.iter().sum::<u64>(), stimulation.activated.len());

    let mut reply = describe(&loaded);
    reply.lines.extend([
        format!("{activated} neurons driven at {rate} Hz and {} silenced, for {trials} x {seconds} s, in {simulate_s:.3} s", stimulation.silenced.len()),
        format!("{spikes} spikes written to {}; {} other neurons fired", out.display(), responders.len()),
        String::new(),
        output::table(&["root id", "type", "side", "rate (Hz)"], 3, rows),
    ]);
    let responder = |&cell: &u32| {
        let [root_id, cell_type, side] = labels(cell);
        serde_json::json!({ "root_id": root_id, "type": cell_type, "side": side, "rate_hz": rate_of(cell) })
    };
    let ids = |cells: &[u32]| {
        cells.iter().map(|&cell| neurons.ids()[cell as usize].to_string()).collect::<Vec<_>>()
    };
    reply.extend(serde_json::json!({
        "out": out.to_string_lossy(),
        "trials": trials,
        "spikes": spikes,
        "simulate_s": simulate_s,
        "activated": ids(&stimulation.activated),
        "silenced": ids(&stimulation.silenced),
        "responders": responders.iter().map(responder).collect::<Vec<_>>(),
    }));
    Ok(reply)
}

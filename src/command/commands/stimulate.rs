use std::path::PathBuf;

use organism::{Key, Result, Stimulate, Stimulated};

use super::connectome::{BrainAlone, describe};
use crate::output::{self, Reply};
use crate::terminal::Terminal;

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
    #[arg(long, value_name = "N", default_value_t = 1)]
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

const SHOWN_NEURONS: usize = 10;

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let Arguments { activate, rate, silence, seconds, trials, out, name, brain } = arguments;
    let protocol = Stimulate { activate, rate_hz: rate, silence, seconds, trials, name };
    protocol.check()?;
    let (experiment, loaded) = brain.load(terminal)?;
    let Stimulated { activated, silenced, responders, spikes, simulate_s } =
        organism::stimulate(&experiment, &loaded.connectome, &protocol, &out, terminal)?;

    let neurons = &loaded.connectome.neurons;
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
        .map(|&(cell, rate_hz)| [&labels(cell)[..], &[format!("{rate_hz:.1}")]].concat());

    let mut reply = describe(&loaded);
    reply.lines.extend([
        format!("{} neurons driven at {rate} Hz and {} silenced, for {trials} x {seconds} s, in {simulate_s:.3} s", activated.len(), silenced.len()),
        format!("{spikes} spikes written to {}; {} other neurons fired", out.display(), responders.len()),
        String::new(),
        output::table(&["root id", "type", "side", "rate (Hz)"], 3, rows),
    ]);
    let responder = |&(cell, rate_hz): &(u32, f64)| {
        let [root_id, cell_type, side] = labels(cell);
        serde_json::json!({ "root_id": root_id, "type": cell_type, "side": side, "rate_hz": rate_hz })
    };
    let ids = |cells: &[u32]| {
        cells.iter().map(|&cell| neurons.ids()[cell as usize].to_string()).collect::<Vec<_>>()
    };
    reply.extend(serde_json::json!({
        "out": out.to_string_lossy(),
        "trials": trials,
        "spikes": spikes,
        "simulate_s": simulate_s,
        "activated": ids(&activated),
        "silenced": ids(&silenced),
        "responders": responders.iter().map(responder).collect::<Vec<_>>(),
    }));
    Ok(reply)
}

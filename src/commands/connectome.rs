use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use organism_network::connectome::{Connectome, Key, Loaded, Origin, inline_id_files};
use organism_plots::{Values, write_table};
use organism_scenarios::Experiment;
use serde_json::json;

use crate::options::{self, BrainOptions};
use crate::output::{self, Reply};

/// Describe a network, or write its connections
#[derive(clap::Subcommand)]
pub enum Command {
    /// Count a network's neurons and connections, and give its hash
    #[command(
        after_help = "Example:\n  organism connectome info --connectome flywire --neurons all --select 'type=LC4|LPLC2'"
    )]
    Info {
        /// Also list the neurons that this selector matches
        #[arg(long, value_name = "SELECTOR")]
        select: Vec<String>,
        #[command(flatten)]
        brain: BrainAlone,
    },
    /// Write pre_root_id, post_root_id and weight_mv, signed, exactly as simulated
    #[command(
        after_help = "Example:\n  organism connectome export --connectome flywire --out edges.parquet"
    )]
    Export {
        /// A .csv, .csv.gz or .parquet file
        #[arg(long, value_name = "FILE", default_value = "edges.csv")]
        out: PathBuf,
        #[command(flatten)]
        brain: BrainAlone,
    },
}

/// The options of commands that use a brain with no body.
#[derive(clap::Args)]
pub struct BrainAlone {
    /// Take the network and the model's constants from an experiment file
    #[arg(long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    #[command(flatten)]
    options: BrainOptions,
}

impl BrainAlone {
    pub fn load(&self) -> Result<(Experiment, Loaded)> {
        let file = self.experiment.as_deref();
        // An edge list is already the network that its author chose.
        let is_list = file.is_none()
            && Path::new(&self.options.experiment(None, [])?.connectome.source).is_file();
        let experiment =
            self.options.experiment(file, [is_list.then(|| "connectome.neurons=all".into())])?;
        let loaded = options::connectome(&experiment)?;
        Ok((experiment, loaded))
    }
}

/// Which network this is.
pub fn describe(Loaded { connectome, origin, .. }: &Loaded) -> Reply {
    let (neurons, connections) = (connectome.neurons.len(), connectome.graph.connections());
    let json = json!({ "connectome": origin, "surrogate": *origin == Origin::Surrogate, "neurons": neurons, "connections": connections });
    Reply::done(vec![format!("{origin}: {neurons} neurons, {connections} connections")], json)
}

pub fn execute(command: Command) -> Result<Reply> {
    match command {
        Command::Info { select, brain } => info(&brain.load()?.1, &select),
        Command::Export { out, brain } => {
            let (experiment, loaded) = brain.load()?;
            if let (Origin::Tables { files }, Ok(there)) =
                (&loaded.origin, organism_network::files::fingerprint(&out))
            {
                ensure!(
                    files.iter().all(|file| file.sha256 != there),
                    "{} is one of the source tables, so it is not overwritten",
                    out.display()
                );
            }
            export(&loaded.connectome, experiment.model.synapse_mv, &out)?;
            let mut reply = describe(&loaded);
            reply.lines.push(format!("written to {}", out.display()));
            reply.extend(json!({ "out": out.to_string_lossy() }));
            Ok(reply)
        }
    }
}

fn info(loaded: &Loaded, selectors: &[String]) -> Result<Reply> {
    let Connectome { neurons, graph } = &loaded.connectome;
    let hash = loaded.fingerprint();
    let synapses: f64 = graph.synapses.iter().map(|count| f64::from(count.abs())).sum();
    let inhibitory = graph.synapses.iter().filter(|&&count| count < 0.0).count();
    let mut classes: BTreeMap<&str, usize> = BTreeMap::new();
    (0..neurons.len() as u32)
        .for_each(|cell| *classes.entry(neurons.label(Key::SuperClass, cell)).or_default() += 1);
    let selectors = selectors
        .iter()
        .map(|selector| inline_id_files(selector, ".".as_ref()))
        .collect::<Result<Vec<_>>>()?;
    let columns = ["root_id", "type", "side", "class", "super_class", "nt"];
    let labels = |cell: u32| {
        let labels = [Key::Type, Key::Side, Key::Class, Key::SuperClass, Key::Transmitter]
            .map(|key| neurons.label(key, cell).to_owned());
        [neurons.ids()[cell as usize].to_string()].into_iter().chain(labels).collect::<Vec<_>>()
    };
    let selected: Vec<_> = neurons.select(&selectors)?.into_iter().map(labels).collect();

    let mut reply = describe(loaded);
    reply.lines.extend([
        format!("{synapses} synapses; {inhibitory} of the connections inhibit"),
        format!("network hash: {hash:.16}"),
        String::new(),
        match selected.is_empty() {
            true => output::table(
                &["super_class", "neurons"],
                1,
                classes.iter().map(|(name, count)| vec![name.to_string(), count.to_string()]),
            ),
            false => format!(
                "{}\n{} selected",
                output::table(&columns, columns.len(), selected.clone()),
                selected.len()
            ),
        },
    ]);
    let selected: Vec<BTreeMap<_, _>> =
        selected.into_iter().map(|row| columns.into_iter().zip(row).collect()).collect();
    reply.extend(json!({ "network_sha256": hash, "synapses": synapses, "inhibitory_connections": inhibitory, "super_classes": classes, "selected": selected }));
    Ok(reply)
}

fn export(Connectome { neurons, graph }: &Connectome, synapse_mv: f64, out: &Path) -> Result<()> {
    let mut edges = graph.edges();
    write_table(out, &["pre_root_id", "post_root_id", "weight_mv"], |rows| {
        loop {
            let some: Vec<_> = edges.by_ref().take(1 << 16).collect();
            let ids = |end: fn(&(u32, u32, f32)) -> u32| {
                Values::Integers(
                    some.iter().map(|edge| neurons.ids()[end(edge) as usize] as i64).collect(),
                )
            };
            rows(vec![
                ids(|edge| edge.0),
                ids(|edge| edge.1),
                Values::Reals(some.iter().map(|edge| f64::from(edge.2) * synapse_mv).collect()),
            ])?;
            if some.is_empty() {
                return Ok(());
            }
        }
    })
}

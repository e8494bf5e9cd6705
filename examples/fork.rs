//! Steps an organism towards food, forks it half-way, and shows that all its twins end alike.
//!
//!     cargo run --release --example fork

use organism::{BuildOptions, Experiment, Result, Simulation};

fn main() -> Result<()> {
    let rig = organism::build(Experiment::load(None, &[])?, &BuildOptions::default(), &())?;
    let mut first = Simulation::new(rig)?;
    first.begin("seek")?;
    for _ in 0..100 {
        first.step()?;
    }
    let spikes = first.activity().map_or(0, |step| step.spikes.len());
    println!("after 2 s: beacon {:.2?}, {spikes} spikes in the last step", first.signal("beacon")?);

    let copied = first.copy()?;
    let restored = Simulation::restore(first.rig().clone(), &first.save())?;
    for (name, mut twin) in [("first", first), ("copied", copied), ("restored", restored)] {
        for _ in 100..250 {
            twin.step()?;
        }
        let record = twin.end()?;
        println!("{name:>8}: reward {:.3}, trajectory {:.16}", record.reward, record.trajectory);
    }
    Ok(())
}

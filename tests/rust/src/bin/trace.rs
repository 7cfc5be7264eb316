//! Plays runs natively, for comparison with the visualizer's WebAssembly.
//!
//! Each line of input is a JSON pair of a run and some times. Each time gives a line with the view
//! then, and each run ends with a line of its events.

use std::error::Error;
use std::io::{self, Write};

use raft_roster::sim::{Run, Simulation};

fn main() -> Result<(), Box<dyn Error>> {
    let mut output = io::stdout().lock();
    for line in io::stdin().lines() {
        let (run, times): (Run, Vec<u32>) = serde_json::from_str(&line?)?;
        let mut sim = Simulation::replay(run, 0)?;
        for ms in times {
            sim.advance_to(ms)?;
            writeln!(output, "{}", serde_json::to_string(&sim.view())?)?;
        }
        writeln!(output, "{}", serde_json::to_string(sim.events())?)?;
    }
    Ok(())
}

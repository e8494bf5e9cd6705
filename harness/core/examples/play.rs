//! Plays a tape from `organism export --format tape`, and prints each block's action and state
//! fingerprints. It builds for any processor that Rust does, with no MuJoCo:
//!
//!     cargo run --release -p organism-core --example play < controller.tape
//!
//! As WebAssembly it has no standard input, so a host calls `room` and then `answer`.

use std::error::Error;
use std::io::Read;

use organism_core::Tape;

fn play(tape: &[u8]) -> Result<String, Box<dyn Error + Send + Sync>> {
    let blocks = Tape::unpack(tape)?.play()?;
    Ok(blocks.iter().map(|[actions, state]| format!("{actions} {state}\n")).collect())
}

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut tape = Vec::new();
    std::io::stdin().read_to_end(&mut tape)?;
    print!("{}", play(&tape)?);
    Ok(())
}

#[cfg(target_arch = "wasm32")]
mod exports {
    use std::ffi::{CString, c_char};
    use std::sync::Mutex;

    static TAPE: Mutex<Vec<u8>> = Mutex::new(Vec::new());

    /// Where the host is to put a tape of this length.
    // SAFETY: here and below, nothing else in the module has the name.
    #[unsafe(no_mangle)]
    pub extern "C" fn room(length: usize) -> *mut u8 {
        let mut tape = TAPE.lock().unwrap();
        tape.resize(length, 0);
        tape.as_mut_ptr()
    }

    /// What `main` would print, ending in a zero.
    #[unsafe(no_mangle)]
    pub extern "C" fn answer() -> *const c_char {
        let text = super::play(&TAPE.lock().unwrap()).unwrap_or_else(|error| error.to_string());
        CString::new(text).unwrap_or_default().into_raw()
    }
}

//! Controllers: the connectome's, an outside process, a WebAssembly module, or a recording.

mod connectome;
pub(crate) mod interface;
mod process;
mod recorded;
mod wasm;

pub use self::interface::{Activity, Controller};
pub use self::process::Process;
pub use self::recorded::Recorded;
pub use self::wasm::Wasm;

//! The boundary with MuJoCo's C library: its maths and its messages.

use std::sync::{Once, OnceLock};

use anyhow::Result;
use mujoco_rs::prelude::{MjLogMessage, MjtLogLevel, set_log_handler};

/// Defines C library functions in terms of the `libm` crate.
///
/// glibc picks its `sin`, `cos` and the rest by processor, and the choices round differently. An
/// executable's own definitions come first when MuJoCo's imports are bound, and the linker exports
/// them because MuJoCo asks for them. `maths_is_pinned` checks that this has happened.
macro_rules! pin {
    ($($name:ident($($argument:ident),+): $type:ty;)+) => {
        $(
            // SAFETY: each has the signature and meaning of the C function that it replaces.
            #[unsafe(no_mangle)]
            extern "C" fn $name($($argument: $type),+) -> $type {
                libm::$name($($argument),+)
            }
        )+

        fn maths_is_pinned() -> bool {
            unsafe extern "C" {
                fn dlsym(handle: *mut std::ffi::c_void, name: *const u8) -> *const ();
            }
            // SAFETY: a null handle asks for the default search order, and the names end in NUL.
            let bound = |name: &str| unsafe { dlsym(std::ptr::null_mut(), name.as_ptr()) };
            $(bound(concat!(stringify!($name), "\0")) == $name as *const ())&&+
        }
    };
}

pin! {
    sin(x): f64; cos(x): f64; tan(x): f64; asin(x): f64; acos(x): f64; atan2(y, x): f64;
    exp(x): f64; log(x): f64; pow(x, y): f64; cbrt(x): f64;
    sinf(x): f32; cosf(x): f32; powf(x, y): f32; atan2f(y, x): f32; log10f(x): f32;
}

static ON_ERROR: OnceLock<fn(&str) -> !> = OnceLock::new();

/// MuJoCo cannot go on after an internal error. `handler` reports it and ends the process.
pub fn on_mujoco_error(handler: fn(&str) -> !) {
    ON_ERROR.get_or_init(|| handler);
}

pub fn mujoco_version() -> &'static str {
    mujoco_rs::mujoco_version()
}

/// Call before any other use of MuJoCo.
pub fn prepare() -> Result<()> {
    anyhow::ensure!(
        maths_is_pinned(),
        "this build does not export its own maths functions to MuJoCo, so runs would not replay; \
         build it with Rust's default linker"
    );
    // Warnings are read from the counters instead. With no handler they go to MUJOCO_LOG.TXT.
    fn handle(message: &MjLogMessage) {
        if let (MjtLogLevel::mjLOG_ERROR, Some(handler)) = (message.level(), ON_ERROR.get()) {
            handler(message.subject());
        }
    }
    static HANDLER: Once = Once::new();
    // SAFETY: every use of MuJoCo starts here, and `Once` holds other threads back meanwhile.
    HANDLER.call_once(|| unsafe { set_log_handler(handle) });
    Ok(())
}

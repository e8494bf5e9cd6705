//! The boundary with MuJoCo's C library: its maths and its messages.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Once;

use mujoco_rs::prelude::{MjLogMessage, MjtLogLevel};
use organism_base::{Error, ErrorKind, Result, ensure};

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

/// The version of MuJoCo that is loaded.
pub fn mujoco_version() -> &'static str {
    mujoco_rs::mujoco_version()
}

/// Call before any other use of MuJoCo.
pub fn prepare() -> Result<()> {
    ensure!(
        maths_is_pinned(),
        "this build does not export its own maths functions to MuJoCo, so runs would not replay; \
         build it with Rust's default linker"
    );
    unsafe extern "C" {
        fn mju_setLogHandler(
            handler: unsafe extern "C-unwind" fn(*const MjLogMessage),
        ) -> *const ();
    }
    static HANDLER: Once = Once::new();
    // SAFETY: every use of MuJoCo starts here, and `Once` holds other threads back meanwhile.
    HANDLER.call_once(|| _ = unsafe { mju_setLogHandler(handle) });
    Ok(())
}

/// What MuJoCo said as it gave up.
struct GaveUp(String);

/// Warnings are read from the counters instead; with no handler they would go to MUJOCO_LOG.TXT.
/// MuJoCo cannot go on after an error, so the handler leaves its C frames by unwinding to `guarded`.
unsafe extern "C-unwind" fn handle(message: *const MjLogMessage) {
    // SAFETY: MuJoCo's message lasts for the call.
    let message = unsafe { &*message };
    if message.level() == MjtLogLevel::mjLOG_ERROR {
        resume_unwind(Box::new(GaveUp(message.subject().into())));
    }
}

/// Makes an error that MuJoCo raises in `call` the call's own. `call` must reach MuJoCo through
/// functions declared `C-unwind`.
pub fn guarded(call: impl FnOnce()) -> Result<()> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|thrown| match thrown.downcast::<GaveUp>() {
        Ok(said) => {
            let said = said.0.split_whitespace().collect::<Vec<_>>().join(" ");
            Error::new(ErrorKind::Physics, format!("MuJoCo cannot go on: {said}"))
        }
        Err(panic) => resume_unwind(panic),
    })
}

//! The boundary with MuJoCo's C library: its maths, its messages and its plugins.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use mujoco_rs::prelude::{MjLogMessage, MjtLogLevel};
use organism_base::{Context, Error, ErrorKind, Result, ensure, files};

/// The plugins that come with MuJoCo. They call no maths but what is pinned here, which others might.
const PLUGINS: [&str; 4] =
    ["libactuator.so", "libelasticity.so", "libsdf_plugin.so", "libsensor.so"];
/// Where they lie, from the library's folder: in MuJoCo's wheel and our archive, and in its releases.
const PLUGIN_FOLDERS: [&str; 2] = ["plugin", "../bin/mujoco_plugin"];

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
    static PREPARED: OnceLock<Result<()>> = OnceLock::new();
    let prepared = PREPARED.get_or_init(|| {
        // SAFETY: every use of MuJoCo starts here, and other threads are held back meanwhile.
        unsafe { mju_setLogHandler(handle) };
        load_plugins()
    });
    prepared.clone()
}

/// A plugin that is absent is named by MuJoCo, once a model asks for it.
fn load_plugins() -> Result<()> {
    unsafe extern "C-unwind" {
        fn mj_loadPluginLibrary(path: *const c_char);
    }
    let Some(library) = library_path() else { return Ok(()) };
    for name in PLUGINS {
        let places =
            PLUGIN_FOLDERS.map(|within| files::folder_of(&library).join(within).join(name));
        let Some(plugin) = places.iter().find(|place| place.is_file()) else { continue };
        let failed = || format!("cannot load {}", plugin.display());
        let path = CString::new(plugin.as_os_str().as_bytes()).with_context(failed)?;
        // SAFETY: the path ends in NUL, and the plugin comes from the same place as the library.
        guarded(|| unsafe { mj_loadPluginLibrary(path.as_ptr()) }).with_context(failed)?;
    }
    Ok(())
}

/// The file that MuJoCo was loaded from.
fn library_path() -> Option<PathBuf> {
    unsafe extern "C" {
        fn dladdr(address: *const c_void, about: *mut [*const c_char; 4]) -> c_int;
    }
    // C's `Dl_info`: four pointers, of which the first is to the file's name.
    let mut about = [std::ptr::null(); 4];
    // SAFETY: the version's text lies within the library. On success the name ends in NUL, and
    // lasts as long as the library does.
    let name = unsafe {
        let found = dladdr(mujoco_rs::mujoco_c::mj_versionString().cast(), &mut about) != 0;
        found.then(|| CStr::from_ptr(about[0]))?
    };
    Some(Path::new(OsStr::from_bytes(name.to_bytes())).into())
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

//! One side of a comparison: this package and one revision of transecs, built as a shared library and loaded.
//!
//! Both ends of the boundary are in this file, both are built from the working tree's copy of it, and only C layouts
//! cross. A library is never unloaded.

use crate::harness::Mode;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// One run of one variant.
#[repr(C)]
pub struct Outcome {
    pub best: f64,
    pub checksum: [u64; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Exports {
    /// `workload/variant`, in memory that is never freed, or null past the last variant.
    label: extern "C" fn(usize) -> *const c_char,
    run: extern "C" fn(usize, Mode) -> Outcome,
}

#[cfg(feature = "transecs")]
mod exported {
    use super::{CString, Exports, Mode, Outcome, c_char};
    use crate::harness::{self, Variant};

    thread_local!(static VARIANTS: Vec<Variant> = crate::engines::SUBJECT.variants());

    #[unsafe(no_mangle)]
    static RIG_EXPORTS: Exports = Exports { label, run };

    extern "C" fn label(index: usize) -> *const c_char {
        let label = VARIANTS.with(|all| all.get(index).map(|v| format!("{}/{}", v.workload.name, v.name)));
        label.map_or(std::ptr::null(), |label| CString::new(label).unwrap().into_raw())
    }

    extern "C" fn run(index: usize, mode: Mode) -> Outcome {
        let (samples, checksum) = VARIANTS.with(|all| harness::execute(&all[index], mode));
        Outcome { best: samples.into_iter().fold(f64::INFINITY, f64::min), checksum: checksum.into() }
    }
}

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlerror() -> *const c_char;
}

const RTLD_NOW: c_int = 2;

#[derive(Clone, Copy)]
pub struct Side(Exports);

impl Side {
    /// Builds `revision`, or else the working tree, in one of `build-side`'s layouts.
    pub fn build(revision: Option<&str>, layout: &str) -> Result<Side, String> {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/build-side");
        let output = Command::new(script).arg(layout).args(revision).stderr(Stdio::inherit()).output();
        let output = output.map_err(|e| format!("{script}: {e}"))?;
        if !output.status.success() {
            return Err(format!("could not build {}", revision.unwrap_or("the working tree")));
        }
        Side::load(String::from_utf8_lossy(&output.stdout).trim_end())
    }

    /// Loads a copy of the file, because the loader would give two identical sides the same memory.
    fn load(built: &str) -> Result<Side, String> {
        static COPIES: AtomicUsize = AtomicUsize::new(0);
        let copy = format!("{built}.{}.{}", std::process::id(), COPIES.fetch_add(1, Relaxed));
        let path = CString::new(copy.as_str()).map_err(|e| format!("{copy}: {e}"))?;
        fs::copy(built, &copy).map_err(|e| format!("{built}: {e}"))?;
        // SAFETY: both strings end in a zero. The file is this package, whose only initialisers are the standard
        // library's and whose `RIG_EXPORTS` is an `Exports`. After a failure `dlerror` returns a string.
        let side = unsafe {
            let library = dlopen(path.as_ptr(), RTLD_NOW);
            let exports = if library.is_null() { library } else { dlsym(library, c"RIG_EXPORTS".as_ptr()) };
            match exports.cast::<Exports>().as_ref() {
                Some(&exports) => Ok(Side(exports)),
                None => Err(CStr::from_ptr(dlerror()).to_string_lossy().into_owned()),
            }
        };
        fs::remove_file(&copy).map_err(|e| format!("{copy}: {e}"))?;
        side
    }

    /// `workload/variant` for each variant. Every side has them in the same order, but an old one lacks the last.
    pub fn labels(self) -> impl Iterator<Item = String> {
        let labels = (0..).map(move |index| (self.0.label)(index)).take_while(|label| !label.is_null());
        // SAFETY: `exported::label` returns a leaked `CString` unless it returns null.
        labels.map(|label| unsafe { CStr::from_ptr(label) }.to_string_lossy().into_owned())
    }

    pub fn run(self, variant: usize, mode: Mode) -> Outcome {
        (self.0.run)(variant, mode)
    }
}

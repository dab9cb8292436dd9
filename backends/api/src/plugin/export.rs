//! The plugin's side of the ABI, for a back end written in Rust.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::abi::{self, InvarHost, InvarOption, InvarPlugin};
use crate::{Answer, Backend, Context, Outcome, Progress, Stop, audit};

/// Makes a `cdylib` crate a plugin. The argument is an expression whose type implements [`Backend`].
#[macro_export]
macro_rules! export_backend {
    ($backend:expr) => {
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub extern "C" fn invar_plugin() -> *const $crate::plugin::abi::InvarPlugin {
            $crate::plugin::export(|| ::std::boxed::Box::new($backend))
        }
    };
}

/// A library holds one back end.
static BACKEND: OnceLock<Box<dyn Backend>> = OnceLock::new();

/// Describes the back end for as long as the process lives; null if that panics.
pub fn export(make: fn() -> Box<dyn Backend>) -> *const InvarPlugin {
    let describe = || {
        let backend = BACKEND.get_or_init(make);
        let leak = |text: &str| {
            CString::new(text.replace('\0', " "))
                .unwrap_or_default()
                .into_raw()
                .cast_const()
        };
        let options = backend
            .options()
            .iter()
            .map(|(key, help)| InvarOption {
                key: leak(key),
                help: leak(help),
            })
            .collect();
        let options = Vec::leak(options);
        let plugin = InvarPlugin {
            abi_version: abi::VERSION,
            abilities: abi::mask_of(&backend.abilities()),
            name: leak(backend.name()),
            description: leak(backend.description()),
            options: options.as_ptr(),
            option_count: options.len(),
            solve: Some(solve),
        };
        Box::into_raw(Box::new(plugin)).cast_const()
    };
    catch_unwind(describe).unwrap_or(std::ptr::null())
}

#[derive(Clone, Copy)]
struct Host(*const InvarHost);

// SAFETY: the ABI lets any thread use the host.
unsafe impl Sync for Host {}

impl Host {
    fn fields(&self) -> &InvarHost {
        // SAFETY: a `Host` exists only during `solve`, for which the ABI keeps the pointer valid.
        unsafe { &*self.0 }
    }

    fn run(&self) -> Result<Answer, String> {
        let host = self.fields();
        // SAFETY: the host's strings and its flag live until `solve` returns.
        let (problem, settings, cancel) = unsafe {
            (
                decode(host.problem)?,
                decode(host.settings)?,
                &*host.cancelled,
            )
        };
        // SAFETY: the host's own function, called as the header says.
        let on_progress = &|Progress { depth, states }| unsafe {
            (self.fields().progress)(
                self.0,
                depth.unwrap_or(abi::NONE),
                states.unwrap_or(abi::NONE),
            )
        };
        // SAFETY: as above.
        let on_witness =
            &|witness| unsafe { (self.fields().offer)(self.0, encode(&witness).as_ptr()) };
        audit::problem(&problem).map_err(|why| format!("its problem is malformed: {why}"))?;
        let backend = BACKEND
            .get()
            .ok_or("it was asked to solve before it had described itself")?;
        Ok(backend.solve(
            &problem,
            &Context {
                settings: &settings,
                cancel,
                on_progress,
                on_witness,
            },
        ))
    }
}

unsafe extern "C" fn solve(host: *const InvarHost) {
    let host = Host(host);
    let answer = catch_unwind(AssertUnwindSafe(|| host.run()))
        .unwrap_or_else(|panic| Err(format!("it panicked: {}", panic_text(&*panic))))
        .unwrap_or_else(|why| Outcome::from(Stop::Failed(why)).into());
    // SAFETY: the host's own function, called as the header says.
    unsafe { (host.fields().answer)(host.0, encode(&answer).as_ptr()) }
}

fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let owned = || panic.downcast_ref::<String>().map(String::as_str);
    panic
        .downcast_ref::<&str>()
        .copied()
        .or_else(owned)
        .unwrap_or("no message")
}

/// # Safety
/// `json` leads to a zero-ended string.
unsafe fn decode<T: DeserializeOwned>(json: *const c_char) -> Result<T, String> {
    // SAFETY: by the caller's promise.
    let json = unsafe { CStr::from_ptr(json) };
    serde_json::from_slice(json.to_bytes())
        .map_err(|error| format!("it could not read its problem: {error}"))
}

/// JSON holds no zero byte. A value that cannot be written becomes empty text, which its reader refuses.
pub(super) fn encode(value: &impl Serialize) -> CString {
    CString::new(serde_json::to_vec(value).unwrap_or_default()).unwrap_or_default()
}

//! Loads a shared library and reads its description of itself. Only the child process does this.
#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::path::Path;

use super::abi::{self, InvarHost, InvarPlugin};
use super::protocol::{LoadError, Manifest};

pub struct Library {
    pub manifest: Manifest,
    pub solve: unsafe extern "C" fn(*const InvarHost),
}

impl Library {
    /// The library stays loaded until the process ends.
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        // SAFETY: this runs the library's code, which is what the process is for.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            LoadError::NotALibrary(error.source().unwrap_or(&error).to_string())
        })?;
        let library = Box::leak(Box::new(library));
        // SAFETY: the symbol has this type in every version of the ABI.
        let entry = unsafe { library.get::<abi::Entry>(abi::SYMBOL) }
            .map_err(|_| LoadError::MissingSymbol)?;
        // SAFETY: it takes nothing, and returns null or a description that lives on.
        let plugin = unsafe { entry() };
        if plugin.is_null() {
            return Err(LoadError::Malformed(format!(
                "its `{}` gave no description",
                abi::SYMBOL
            )));
        }
        // SAFETY: the version comes first in every version of the description.
        match unsafe { plugin.cast::<u32>().read() } {
            // SAFETY: the description has this version's layout.
            abi::VERSION => unsafe { Self::read(&*plugin) },
            other => Err(LoadError::Version(other)),
        }
    }

    /// # Safety
    /// The pointers in `plugin` are null or valid.
    unsafe fn read(plugin: &InvarPlugin) -> Result<Self, LoadError> {
        // SAFETY: by the caller's promise.
        let string = |pointer| unsafe { text(pointer) }.unwrap_or_default();
        let name = string(plugin.name);
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        {
            return Err(LoadError::Malformed(format!(
                "its name {name:?} is not made of ASCII letters, digits, `-` and `_`"
            )));
        }
        let solve = plugin
            .solve
            .ok_or_else(|| LoadError::Malformed("it has no `solve` function".into()))?;
        // SAFETY: by the caller's promise.
        let options = unsafe { slice(plugin.options, plugin.option_count) };
        let manifest = Manifest {
            name,
            description: string(plugin.description),
            abilities: abi::abilities_in(plugin.abilities),
            options: options
                .iter()
                .map(|option| (string(option.key), string(option.help)))
                .collect(),
        };
        Ok(Self { manifest, solve })
    }
}

/// # Safety
/// The pointer is null or leads to a zero-ended string.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: by the caller's promise.
    (!pointer.is_null()).then(|| {
        unsafe { CStr::from_ptr(pointer) }
            .to_string_lossy()
            .into_owned()
    })
}

/// # Safety
/// The pointer is null or leads to `length` items that live for `'a`.
pub unsafe fn slice<'a, T>(pointer: *const T, length: usize) -> &'a [T] {
    // SAFETY: by the caller's promise.
    if pointer.is_null() {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(pointer, length) }
    }
}

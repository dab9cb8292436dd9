//! Panics on any thread, such as one that a command left behind when its time ran out.

use std::sync::{Mutex, Once};
use std::{panic, thread};

static PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Fails the test that holds it if anything has panicked by its end.
pub struct NoPanics;

impl NoPanics {
    pub fn from_now_on() -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                PANICS.lock().unwrap().push(panic.to_string());
                report(panic);
            }));
        });
        Self
    }
}

impl Drop for NoPanics {
    fn drop(&mut self) {
        let panics = PANICS.lock().unwrap().clone();
        assert!(
            panics.is_empty() || thread::panicking(),
            "some thread panicked: {panics:#?}"
        );
    }
}

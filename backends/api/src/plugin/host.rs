//! The host's side of the ABI: the functions that a plugin calls while it solves.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};

use invar_ir::Problem;
use serde::de::DeserializeOwned;

use super::abi::{self, InvarHost};
use super::child::{CANCELLED, finish, tell};
use super::export::encode;
use super::library::{Library, slice, text};
use super::protocol::{Message, Request};
use crate::{Outcome, Progress, Stop, Walker};

/// The plugin sees only the first field, and hands its address back with each call.
#[repr(C)]
struct Session<'a> {
    public: InvarHost,
    problem: &'a CStr,
    options: BTreeMap<String, CString>,
    /// Made when it is first needed.
    walker: Mutex<Option<Walker<'static>>>,
}

/// Calls the plugin. Its answer ends the process, so this returns only if it gives none.
pub fn solve(library: &Library, request: &Request, problem: &CStr) {
    let settings = encode(&request.settings);
    let options = request.settings.options.iter();
    let session = Session {
        public: InvarHost {
            problem: problem.as_ptr(),
            settings: settings.as_ptr(),
            needs: abi::mask_of(&request.needs),
            min_steps: request.length.min,
            max_steps: request.length.max.unwrap_or(abi::NONE),
            cancelled: &CANCELLED,
            option,
            progress,
            offer,
            answer,
            successors,
            is_goal,
            answer_path,
            answer_none,
        },
        problem,
        options: options
            .filter_map(|(key, value)| Some((key.clone(), CString::new(value.as_str()).ok()?)))
            .collect(),
        walker: Mutex::new(None),
    };
    // SAFETY: the session outlives the call, and starts with an `InvarHost`.
    unsafe { (library.solve)((&raw const session).cast()) }
}

impl<'a> Session<'a> {
    /// # Safety
    /// `host` is the pointer that [`solve`] gave out.
    unsafe fn of(host: *const InvarHost) -> &'a Self {
        // SAFETY: by the caller's promise.
        unsafe { &*host.cast() }
    }

    fn walk<T>(&self, action: impl FnOnce(&mut Walker) -> Result<T, Stop>) -> T {
        let mut walker = self.walker.lock().unwrap_or_else(PoisonError::into_inner);
        let walker = walker.get_or_insert_with(|| {
            let problem: Problem =
                decode(Some(self.problem.to_string_lossy().into_owned()), "problem");
            Walker::new(problem, &CANCELLED)
        });
        action(walker).unwrap_or_else(|stop| finish(Outcome::from(stop)))
    }
}

fn decode<T: DeserializeOwned>(json: Option<String>, what: &str) -> T {
    serde_json::from_str(&json.unwrap_or_default()).unwrap_or_else(|error| {
        finish(Outcome::from(Stop::Failed(format!(
            "its {what} is malformed: {error}"
        ))))
    })
}

unsafe extern "C" fn option(host: *const InvarHost, key: *const c_char) -> *const c_char {
    // SAFETY: the header asks for the host and a string.
    let (session, key) = unsafe { (Session::of(host), text(key)) };
    key.and_then(|key| session.options.get(&key))
        .map_or(std::ptr::null(), |value| value.as_ptr())
}

extern "C" fn progress(_: *const InvarHost, depth: u64, states: u64) {
    let known = |figure| (figure != abi::NONE).then_some(figure);
    tell(&Message::Progress(Progress {
        depth: known(depth),
        states: known(states),
    }));
}

unsafe extern "C" fn offer(_: *const InvarHost, witness: *const c_char) -> bool {
    // SAFETY: the header asks for a string.
    tell(&Message::Witness(decode(
        unsafe { text(witness) },
        "witness",
    )));
    !CANCELLED.load(Ordering::Relaxed)
}

unsafe extern "C" fn answer(_: *const InvarHost, answer: *const c_char) {
    // SAFETY: the header asks for a string.
    finish(decode::<crate::Answer>(unsafe { text(answer) }, "answer"))
}

unsafe extern "C" fn successors(
    host: *const InvarHost,
    state: u64,
    out: *mut u64,
    capacity: usize,
) -> usize {
    // SAFETY: the header asks for the host.
    let states = unsafe { Session::of(host) }.walk(|walker| match state {
        abi::START => walker.first_states(capacity),
        _ => walker.successors(state, capacity),
    });
    for (index, &state) in states.iter().enumerate() {
        // SAFETY: the header asks for room for `capacity` states, and there are no more than that.
        unsafe { out.add(index).write(state) };
    }
    states.len()
}

unsafe extern "C" fn is_goal(host: *const InvarHost, state: u64) -> bool {
    // SAFETY: the header asks for the host.
    unsafe { Session::of(host) }.walk(|walker| walker.is_goal(state))
}

unsafe extern "C" fn answer_path(host: *const InvarHost, path: *const u64, length: usize) {
    // SAFETY: the header asks for the host and `length` states.
    let (session, path) = unsafe { (Session::of(host), slice(path, length)) };
    finish(Outcome::Found(session.walk(|walker| walker.witness(path))))
}

unsafe extern "C" fn answer_none(host: *const InvarHost) {
    // SAFETY: the header asks for the host.
    let none = unsafe { Session::of(host) }.walk(|walker| Ok(walker.none()));
    finish(none)
}

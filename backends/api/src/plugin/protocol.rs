//! What Invar and its child process say to each other: one line of JSON for each message.
//!
//! The child loads the library and sends [`Message::Loaded`]. To have a problem solved, the parent
//! sends a [`Request`] and then the problem, and may later send an empty line to cancel. When the
//! parent hangs up, the child ends at once.

use std::io::{self, Write};

use invar_ir::{Length, Witness};
use serde::{Deserialize, Serialize};

use crate::{Ability, Answer, Progress, Settings};

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub settings: Settings,
    pub needs: Vec<Ability>,
    pub length: Length,
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    Loaded(Result<Manifest, LoadError>),
    Progress(Progress),
    Witness(Witness),
    Answer(Answer),
}

/// What a plugin says about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub name: String,
    pub description: String,
    pub abilities: Vec<Ability>,
    pub options: Vec<(String, String)>,
}

/// Why a file cannot be used as a plugin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoadError {
    Unreadable(String),
    NotALibrary(String),
    MissingSymbol,
    Version(u32),
    /// What is wrong with its description of itself.
    Malformed(String),
    /// What became of the process that was loading it.
    Broke(String),
}

impl std::fmt::Display for LoadError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        use super::abi::{SYMBOL, VERSION};
        match self {
            Self::Unreadable(why) => write!(f, "it cannot be read: {why}"),
            Self::NotALibrary(why) => write!(
                f,
                "it is not a shared library that can be loaded here: {why}"
            ),
            Self::MissingSymbol => write!(
                f,
                "it does not export the symbol `{SYMBOL}`, so it is not an Invar plugin"
            ),
            Self::Version(found) => {
                write!(
                    f,
                    "it was built for plugin ABI version {found}, \
                     and this Invar has version {VERSION}; rebuild it"
                )
            }
            Self::Malformed(what) => f.write_str(what),
            Self::Broke(how) => write!(f, "it {how} while it was being loaded"),
        }
    }
}

impl std::error::Error for LoadError {}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

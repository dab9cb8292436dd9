//! A model's text as files. Two comments in it mark a part that becomes a module of its own:
//!
//! ```text
//! //> module base[T]
//! sig A { f: T }
//! //> open base[T] as lib
//! ```
//!
//! The unsplit text means the same, unless the module is opened `as other` for its transitions.

use std::io;
use std::path::Path;
use std::sync::Arc;

use invar::Spec;
use invar::compiler::loader::Loader;
use itertools::Itertools;

/// Names and texts. The model is first.
pub struct Files(pub Vec<(String, String)>);

impl Loader for Files {
    fn read(&self, path: &Path) -> io::Result<String> {
        let file = self.0.iter().find(|(name, _)| path.ends_with(name));
        Ok(file.ok_or(io::ErrorKind::NotFound)?.1.clone())
    }
}

impl Files {
    pub fn whole(extension: &str, text: &str) -> Self {
        Self(vec![(format!("model.{extension}"), text.into())])
    }

    pub fn split(extension: &str, text: &str) -> Self {
        let parts = || {
            let (before, rest) = text.split_once("//> module ")?;
            let (head, rest) = rest.split_once('\n')?;
            let (inside, rest) = rest.split_once("//> open ")?;
            Some((before, head, inside, rest.split_once('\n')?))
        };
        let Some((before, head, inside, (open, after))) = parts() else {
            return Self::whole(extension, text);
        };
        let is_open = |line: &&str| line.starts_with("open ");
        let opens = text.lines().filter(is_open).join("\n");
        let rest = |part: &str| part.lines().filter(|line| !is_open(line)).join("\n");
        let mut inside = rest(inside);
        if open.contains("with N") {
            inside = inside.replace("const N = ", "const N = 1 + ");
        }
        let (before, after) = (rest(before), rest(after));
        Self(vec![
            (
                format!("model.{extension}"),
                format!("open {open}\n{opens}\n{before}\n{after}\n"),
            ),
            (
                format!("base.{extension}"),
                format!("module {head}\n{opens}\n{inside}\n"),
            ),
        ])
    }

    pub fn load(self) -> Result<Spec, invar::Rejection> {
        Spec::open_with(self.0[0].0.clone(), &[], Arc::new(self))
    }
}

//! From syntax trees to the typed model: modules, names, types and warnings.
//!
//! `files` parses all that the root opens, and `modules` makes an instance of a file for each list of
//! arguments. Declarations are then typed on demand, so they may stand in any order. An expression is
//! read in two passes, as in Alloy: `exprs` goes up the tree and gives each node a type that covers all
//! its readings, and `finish` comes down with the type that is wanted and picks one.

mod bounds;
mod builtins;
mod calls;
mod chains;
mod choice;
mod commands;
mod comparisons;
mod confusion;
mod context;
mod declare;
mod entities;
mod exprs;
mod facts;
mod fields;
mod files;
mod finish;
mod formulas;
mod globals;
mod implied;
mod imports;
mod index;
mod lemmas;
mod library;
mod lists;
mod lookup;
mod macros;
mod mentions;
mod meta;
mod missing;
mod modules;
mod names;
mod numbers;
mod report;
mod routines;
mod scopes;
mod sigs;
mod strings;
mod syntax;
mod term;
mod typed;
mod types;
mod unknown;
mod uses;

use std::path::Path;

use invar_grammar::{ast, with_deep_stack};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub use builtins::built_in_names;
pub use index::{Definition, DefinitionKind, Index, Reference};
pub use library::library_names;

use self::context::{Binding, Context};
use self::entities::{FieldDef, GlobalDef, MacroDef, RecordDef, RoutineDef, SigDef};
use self::files::{File, Files};
use self::globals::Setting;
use self::mentions::Mentions;
use self::modules::{Module, ROOT};
use self::report::Res;
use self::typed::{Traits, Typed};
use self::types::{Hierarchy, Type};
use crate::Span;
use crate::diagnostic::{Diagnostic, Severity};
use crate::loader::{Loader, Source, Sources};
use crate::model::{Expr, ExprKind, LocalId, Model, SigId, Stored};

pub struct Loaded {
    pub sources: Sources,
    /// `None` if any diagnostic is an error.
    pub model: Option<Model>,
    /// In the order of the source.
    pub diagnostics: Vec<Diagnostic>,
}

/// An expression from outside the model.
pub struct Query {
    pub expr: Expr,
    /// The local that stands for each of the named atoms.
    pub atoms: Vec<LocalId>,
}

/// Reads the model in `root`. Each setting is the name of a `const` and the text of its new value.
pub fn load(root: &Path, settings: &[(String, String)], loader: &dyn Loader) -> Loaded {
    run(Request {
        root,
        settings,
        loader,
        query: None,
        index: false,
    })
    .0
}

/// As [`load`], and reads `text` as if it stood in the root file, where it may also name `atoms`.
/// Signatures, fields, globals, records, transitions and commands have the ids that [`load`] gives them.
pub fn load_query(
    root: &Path,
    settings: &[(String, String)],
    loader: &dyn Loader,
    text: &str,
    atoms: &[(String, SigId)],
) -> (Loaded, Option<Query>) {
    let (loaded, query, _) = run(Request {
        root,
        settings,
        loader,
        query: Some((text, atoms)),
        index: false,
    });
    let query = query.filter(|_| loaded.model.is_some());
    (loaded, query)
}

/// As [`load`], with what an editor needs to know. The index covers all that is free of errors.
pub fn load_indexed(root: &Path, loader: &dyn Loader) -> (Loaded, Index) {
    let (loaded, _, index) = run(Request {
        root,
        settings: &[],
        loader,
        query: None,
        index: true,
    });
    (loaded, index)
}

#[derive(Clone, Copy)]
struct Request<'r> {
    root: &'r Path,
    settings: &'r [(String, String)],
    loader: &'r dyn Loader,
    query: Option<(&'r str, &'r [(String, SigId)])>,
    index: bool,
}

impl Request<'_> {
    fn mentions(&self) -> Mentions {
        if self.index || self.query.is_some() {
            return Mentions::Everything;
        }
        let mut mentions = Mentions::Words(FxHashSet::default());
        self.settings
            .iter()
            .for_each(|(_, text)| mentions.note(text));
        mentions
    }
}

type Outcome = (Loaded, Option<Query>, Index);

fn run(request: Request) -> Outcome {
    with_deep_stack(|| resolve(request))
}

fn resolve(request: Request) -> Outcome {
    let Files {
        all: files,
        mut sources,
        diagnostics,
        ..
    } = Files::load(request.root, request.loader, request.mentions());
    let Some(root) = files.first() else {
        let loaded = Loaded {
            sources,
            model: None,
            diagnostics,
        };
        return (loaded, None, Index::default());
    };
    let mut parse = |path: String, text: &str| {
        let file = sources.add(Source {
            path: path.into(),
            text: text.into(),
            built_in: false,
        });
        let whole = Span {
            file,
            start: 0,
            end: text.len() as u32,
        };
        (
            whole,
            invar_grammar::parse_expression(text, file, &root.module).map_err(Diagnostic::from),
        )
    };
    let settings = request.settings.iter().map(|(name, text)| {
        let (span, value) = parse(format!("--set {}", name.replace('/', ".")), text);
        Setting {
            name,
            text,
            span,
            value,
        }
    });
    let settings = settings.collect_vec();
    let query = request
        .query
        .map(|(text, atoms)| (parse("expression".into(), text).1, atoms));

    let is_alloy = root.module.dialect == ast::Dialect::Alloy;
    let mut resolver = Resolver {
        files: &files,
        model: Model {
            sources,
            is_alloy,
            ..Model::default()
        },
        diagnostics,
        index: request.index.then(Index::default),
        ..Resolver::default()
    };
    resolver.resolve_model(&settings);
    let query = query
        .as_ref()
        .and_then(|(expr, atoms)| resolver.query(expr, atoms).ok());
    resolver.conclude(query)
}

#[derive(Default)]
struct Resolver<'a> {
    files: &'a [File],
    model: Model,
    diagnostics: Vec<Diagnostic>,
    index: Option<Index>,
    types: Hierarchy,
    modules: Vec<Module<'a>>,
    // Beside the model's tables of the same names.
    sigs: Vec<SigDef<'a>>,
    fields: Vec<FieldDef<'a>>,
    globals: Vec<GlobalDef<'a>>,
    records: Vec<RecordDef<'a>>,
    routines: Vec<RoutineDef<'a>>,
    macros: Vec<MacroDef<'a>>,
    meta: Option<meta::Meta>,
    stored_types: FxHashMap<Stored, Type>,
    /// Routines whose bodies are wanted and not yet read.
    unread: Vec<routines::Unread>,
    /// Whether each local is mentioned.
    used: Vec<bool>,
    context: Context<'a>,
    budget: context::Budget,
    /// Whether a reading is only being tried, so that nothing may be recorded.
    on_trial: bool,
    later: uses::Later,
}

impl<'a> Resolver<'a> {
    fn resolve_model(&mut self, settings: &'a [Setting<'a>]) {
        self.instantiate_modules();
        self.apply_settings(settings);
        self.place_transitions();
        self.resolve_sigs();
        self.resolve_globals();
        self.resolve_routines();
        self.resolve_facts();
        self.resolve_commands();
        self.read_bodies();
    }

    fn query(
        &mut self,
        expr: &'a Result<ast::Expr, Diagnostic>,
        atoms: &'a [(String, SigId)],
    ) -> Res<Query> {
        let expr = expr.as_ref().map_err(|error| self.fail(error.clone()))?;
        let query = self.within(self.context_of(ROOT), |this| {
            let mut locals = Vec::new();
            for (name, sig) in atoms {
                let (local, ty) = (this.new_local(name, expr.span), this.sig_type(*sig)?);
                let atom = Typed::new(ExprKind::Local(local), expr.span, ty, Traits::single());
                this.bind(name, expr.span, Binding::Value(atom));
                locals.push(local);
            }
            Ok(Query {
                expr: this.anything(expr)?.expr,
                atoms: locals,
            })
        });
        self.read_bodies();
        query
    }

    fn has_errors(&self) -> bool {
        self.diagnostics
            .iter()
            .any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    fn conclude(mut self, query: Option<Query>) -> Outcome {
        if !self.has_errors() {
            self.check_uses();
            self.warn_of_missing_values();
            self.join_chains();
            implied::add_implied_facts(&mut self.model);
        }
        let index = self.finish_index();
        let sources = self.model.sources.clone();
        let model = (!self.has_errors()).then_some(self.model);
        let diagnostics = report::tidied(self.diagnostics);
        (
            Loaded {
                sources,
                model,
                diagnostics,
            },
            query,
            index,
        )
    }
}

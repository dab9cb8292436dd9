//! Runs one model on every back end that can take it, and compares all with its marks.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use invar::compiler::diagnostic::{Diagnostic, Severity};
use invar::compiler::loader::Sources;
use invar::compiler::model::CommandId;
use invar::compiler::{FileId, Span};
use invar::report::{self, Detail};
use invar::{Backends, Checker, FileLoader, Options, Outcome, Reason, Spec, Status, Verdict};
use itertools::Itertools;

use crate::marks::{Mark, Marks};

/// Only so that a test which would never end fails.
const TIMEOUT: Duration = Duration::from_secs(300);

pub fn line_of(sources: &Sources, file: FileId, offset: u32) -> usize {
    1 + sources[file].text.as_bytes()[..offset as usize]
        .iter()
        .filter(|&&byte| byte == b'\n')
        .count()
}

struct Test<'a> {
    path: &'a Path,
    marks: Marks,
    /// Case studies are large, so they run only on `auto` unless they say otherwise.
    is_case_study: bool,
    faults: Vec<String>,
}

/// Everything that is wrong with the model at `path`.
pub fn test(path: &Path, is_case_study: bool) -> Vec<String> {
    console::set_colors_enabled(false);
    let marks = match Marks::of(&String::from_utf8_lossy(
        &std::fs::read(path).expect("a readable model"),
    )) {
        Ok(marks) => marks,
        Err(fault) => return vec![fault],
    };
    let mut test = Test {
        path,
        marks,
        is_case_study,
        faults: Vec::new(),
    };
    let settings = test
        .marks
        .on_file("set")
        .filter_map(|setting| setting.split_once('='));
    match Spec::open_with(
        path,
        &settings
            .map(|(name, value)| (name.into(), value.into()))
            .collect_vec(),
        Arc::new(FileLoader),
    ) {
        Ok(_) if test.marks.on_file("skip").next().is_some() => {}
        Ok(spec) => test.run(&spec),
        Err(rejection) => test.compare_diagnostics(&rejection.sources, &rejection.diagnostics, &[]),
    }
    test.faults
}

impl Test<'_> {
    fn run(&mut self, spec: &Spec) {
        let (mut diagnostics, mut explanations) = (spec.warnings.to_vec(), Vec::new());
        for command in spec.commands() {
            let backends = self.backends(
                self.marks
                    .on_lines(&self.lines(spec, command), "backends")
                    .next(),
            );
            let mut verdicts = Vec::new();
            for backend in &backends {
                // Advice is the same on every back end, so only the first spends time on it.
                let verdict = self
                    .checker(backend, verdicts.is_empty())
                    .check(spec, command);
                if backend == "auto"
                    || !matches!(
                        verdict.outcome,
                        Outcome::Unknown(Reason::Refused(_) | Reason::GaveUp(_))
                    )
                {
                    self.compare_verdict(spec, &verdict, backend, verdicts.first());
                    diagnostics.extend(verdict.diagnostics.iter().cloned());
                    explanations.extend(verdict.explanation.clone());
                    verdicts.push(verdict);
                }
            }
            if verdicts.is_empty() && !backends.is_empty() {
                self.faults
                    .push(format!("no back end took `{}`", spec.model[command].name));
            }
        }
        self.explore(spec);
        self.compare_diagnostics(&spec.model.sources, &diagnostics, &explanations);
    }

    fn backends(&self, named: Option<&str>) -> Vec<String> {
        let all = Backends::default();
        let default = if self.is_case_study {
            "auto"
        } else {
            "auto explicit sat z3"
        };
        let names = named
            .or(self.marks.on_file("backends").next())
            .unwrap_or(default)
            .split_whitespace();
        names
            .filter(|&name| name != "z3" || all.get(name).is_some())
            .map(String::from)
            .collect()
    }

    fn checker(&self, backend: &str, with_advice: bool) -> Checker {
        let is_sought = |key| self.marks.0.iter().any(|mark| mark.key == key);
        let is_advice_marked = ["warning", "why", "report", "vacuous"]
            .into_iter()
            .any(is_sought);
        Checker::new(Options {
            backend: Some(backend.to_owned()).filter(|name| name != "auto"),
            exact_ints: self.marks.on_file("exact-ints").next().is_some(),
            timeout: Some(TIMEOUT),
            threads: 1,
            advice: with_advice.then(|| {
                if is_advice_marked {
                    TIMEOUT
                } else {
                    Duration::from_millis(100)
                }
            }),
            ..Options::default()
        })
    }

    fn lines(&self, spec: &Spec, command: CommandId) -> std::ops::RangeInclusive<usize> {
        let Span { file, start, end } = spec.model[command].span;
        line_of(&spec.model.sources, file, start)..=line_of(&spec.model.sources, file, end)
    }

    fn compare_verdict(
        &mut self,
        spec: &Spec,
        verdict: &Verdict,
        backend: &str,
        first: Option<&Verdict>,
    ) {
        let lines = self.lines(spec, verdict.command);
        let is_marked = |key| self.marks.on_lines(&lines, key).next().is_some();
        let statuses = [
            ("failed", Status::Failed),
            ("unknown", Status::Unknown),
            ("fault", Status::Error),
        ];
        let is_vacuous = is_marked("vacuous") && first.is_none();
        let default = if is_vacuous {
            Status::Failed
        } else {
            Status::Passed
        };
        let status = statuses
            .into_iter()
            .find(|(key, _)| is_marked(key))
            .map_or(default, |marked| marked.1);
        let text = report::verdict(&spec.model, verdict, Detail::default());
        // A lasso need not be a shortest one, so only the lengths of paths must agree.
        let figures = |verdict: &Verdict| {
            let is_path = verdict.trace().is_some_and(|trace| trace.loop_to.is_none())
                && verdict.cost.is_none();
            (
                verdict.outcome.name(),
                verdict.count,
                verdict.cost,
                verdict.moves.filter(|_| is_path),
            )
        };
        let mut faults = Vec::new();
        faults.extend(
            (verdict.status() != status).then(|| format!("the status should be {status:?}")),
        );
        faults.extend(
            (verdict.outcome == Outcome::Unknown(Reason::Timeout)).then(|| "it should end".into()),
        );
        faults.extend(
            (verdict.vacuous != is_vacuous).then(|| format!("vacuous should be {is_vacuous}")),
        );
        faults.extend(
            is_marked(if verdict.complete {
                "incomplete"
            } else {
                "complete"
            })
            .then(|| format!("complete is {}", verdict.complete)),
        );
        match first {
            Some(first) => faults.extend(
                (figures(first) != figures(verdict))
                    .then(|| format!("another back end gave {:?}", figures(first))),
            ),
            None => {
                let missing = self
                    .marks
                    .on_lines(&lines, "report")
                    .filter(|wanted| !text.contains(wanted));
                faults.extend(missing.map(|wanted| format!("the report should say `{wanted}`")));
                faults.extend(other_forms(spec, verdict).err());
            }
        }
        if !faults.is_empty() {
            self.faults.push(format!(
                "{}:{} on {backend}: {}\n{text}",
                self.path.display(),
                lines.start(),
                faults.join("; ")
            ));
        }
    }

    fn explore(&mut self, spec: &Spec) {
        for mark in self.marks.on_file("explore") {
            let (wanted, named) = mark
                .split_once(" on ")
                .map_or((mark, "auto"), |(wanted, named)| (wanted, named));
            let (spec, command) = spec.with_blank_command();
            for backend in self.backends(Some(named)) {
                let text = report::exploration(
                    &spec.model,
                    &self.checker(&backend, false).explore(&spec, command),
                    Detail::default(),
                );
                if !text.contains(&format!("explore: {wanted}")) {
                    self.faults.push(format!(
                        "exploring on {backend} should give `{wanted}`\n{text}"
                    ));
                }
            }
        }
    }

    /// Each marked diagnostic must occur on its line, and each error must be marked.
    fn compare_diagnostics(
        &mut self,
        sources: &Sources,
        diagnostics: &[Diagnostic],
        explanations: &[Diagnostic],
    ) {
        let is_on = |span: Span, mark: &Mark| {
            Some(line_of(sources, span.file, span.start)) == mark.line
                && sources[span.file].path == self.path
        };
        let fits = |diagnostic: &Diagnostic, mark: &Mark| {
            let key = if diagnostic.severity == Severity::Error {
                "error"
            } else {
                "warning"
            };
            // A fault inside another module is marked where this file leads to it.
            let places = diagnostic
                .span
                .into_iter()
                .chain(diagnostic.labels.iter().map(|label| label.span));
            let place = { places }.find(|span| sources[span.file].path == self.path);
            let remarks = diagnostic
                .labels
                .iter()
                .map(|label| &label.message)
                .chain([&diagnostic.message])
                .chain(&diagnostic.help);
            mark.key == key && place.is_none_or(|span| is_on(span, mark)) && { remarks }
                .any(|remark| remark.contains(&mark.value))
        };
        let is_met = |mark: &&Mark| match mark.key.as_str() {
            "error" | "warning" => diagnostics.iter().any(|diagnostic| fits(diagnostic, mark)),
            "why" => explanations
                .iter()
                .flat_map(|why| &why.labels)
                .any(|label| is_on(label.span, mark) && label.message.contains(&mark.value)),
            _ => true,
        };
        let draw = |diagnostic: &Diagnostic| report::diagnostic(sources, diagnostic, false);
        for mark in self.marks.0.iter().filter(|mark| !is_met(mark)) {
            let actual = if mark.key == "why" {
                explanations
            } else {
                diagnostics
            }
            .iter()
            .map(draw)
            .unique()
            .join("");
            self.faults.push(format!(
                "line {}: expected {}: {}\n{actual}",
                mark.line.unwrap_or(0),
                mark.key,
                mark.value
            ));
        }
        let is_strict = self.marks.on_file("no warnings").next().is_some();
        let unmarked = diagnostics.iter().filter(|it| {
            (is_strict || it.severity == Severity::Error)
                && !self.marks.0.iter().any(|mark| fits(it, mark))
        });
        self.faults.extend(
            unmarked
                .map(draw)
                .unique()
                .map(|text| format!("not expected:\n{text}")),
        );
    }
}

/// Every trace can be written in every form, and comes back from ITF as it was.
fn other_forms(spec: &Spec, verdict: &Verdict) -> Result<(), String> {
    let (model, verdicts) = (&spec.model, std::slice::from_ref(verdict));
    serde_json::from_str::<serde_json::Value>(&report::json::verdicts(model, verdicts, &[]))
        .map_err(|error| error.to_string())?;
    let Some(trace) = verdict.trace() else {
        return Ok(());
    };
    report::html(model, verdicts);
    report::dot(model, trace);
    let read = report::itf::Saved::parse(&report::itf::write(model, verdict.command, trace))?
        .read(model, trace.world.clone())?;
    let is_same = (&read.states, &read.steps, read.loop_to, read.goal_at)
        == (&trace.states, &trace.steps, trace.loop_to, trace.goal_at);
    if is_same {
        Ok(())
    } else {
        Err("the trace changed on its way through ITF".into())
    }
}

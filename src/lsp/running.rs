//! Checking one command for the editor, beside the thread that answers it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use invar::Overlay;
use invar::report::{self, Detail};
use invar::{Checker, Options, Spec, Status, Verdict};
use invar_compiler::diagnostic::Diagnostic;
use lsp_server::{Message, Request, RequestId, Response};
use lsp_types::notification::{LogMessage, ShowMessage};
use lsp_types::request::{Request as _, ShowDocument};
use lsp_types::{
    Command, DiagnosticSeverity, LogMessageParams, MessageType, Range, ShowDocumentParams,
    ShowMessageParams,
};
use serde_json::{Value, json};

use super::analysis::Analysis;
use super::places::Scratch;
use super::{Failure, notification};

/// Its arguments are a file's URI and a command's label or index, as a string.
pub const CHECK: &str = "invar.check";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Runs one check at a time: a new one interrupts the last.
pub struct Runner {
    timeout: Duration,
    /// Where reports go, if the editor can be asked to show a file.
    reports: Option<Arc<Scratch>>,
    current: Option<(RequestId, Arc<AtomicBool>, JoinHandle<()>)>,
}

impl Analysis {
    /// Each command that is written in the file, with the way to run it.
    pub fn runnables(&self) -> Vec<(Range, Command)> {
        let commands = self
            .model
            .iter()
            .flat_map(|model| model.commands.iter().enumerate());
        let written = commands.filter(|(_, command)| command.span.start < command.span.end);
        let runnable = |(index, command): (usize, &invar_compiler::model::Command)| {
            let arguments = vec![json!(self.uri), json!(index.to_string())];
            (
                self.range(command.span),
                Command::new(
                    format!("Run {}", command.name),
                    CHECK.into(),
                    Some(arguments),
                ),
            )
        };
        written.map(runnable).collect()
    }
}

impl Runner {
    /// `client` is what the editor sent with `initialize`.
    pub fn new(client: &Value, scratch: Arc<Scratch>) -> Self {
        let seconds = client["initializationOptions"]["timeout"].as_f64();
        Self {
            timeout: seconds
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
                .unwrap_or(DEFAULT_TIMEOUT),
            reports: (client["capabilities"]["window"]["showDocument"]["support"] == true)
                .then_some(scratch),
            current: None,
        }
    }

    pub fn cancel(&mut self, request: &RequestId) {
        if self.current.as_ref().is_some_and(|(id, ..)| id == request) {
            self.stop();
        }
    }

    pub fn stop(&mut self) {
        if let Some((_, interrupt, thread)) = self.current.take() {
            interrupt.store(true, Ordering::Relaxed);
            _ = thread.join();
        }
    }

    pub fn start(
        &mut self,
        id: RequestId,
        analysis: Arc<Analysis>,
        name: &str,
        buffers: Overlay,
        send: impl Fn(Message) + Send + 'static,
    ) -> Result<(), Failure> {
        let model = analysis.model.clone().ok_or("the model has errors")?;
        let spec = Spec {
            model,
            loader: Arc::new(buffers),
            warnings: Arc::default(),
        };
        let command = spec.select(name).map_err(|error| error.message)?[0];
        self.stop();
        let interrupt = Arc::new(AtomicBool::new(false));
        let checker = Checker::new(Options {
            timeout: Some(self.timeout),
            ..Options::default()
        })
        .interrupted_by(interrupt.clone());
        let (request, reports) = (id.clone(), self.reports.clone());
        let thread = invar::big_thread().spawn(move || {
            let verdict = checker.check(&spec, command);
            let report = report::verdict(&spec.model, &verdict, Detail::default());
            let report = console::strip_ansi_codes(&report);
            announce(&analysis, &spec, &verdict, &report)
                .into_iter()
                .chain(reports.and_then(|it| show(&it, &request, &report)))
                .for_each(&send);
            let answer = json!({
                "outcome": verdict.outcome.name(),
                "as_hoped": verdict.status() == Status::Passed,
                "report": report,
            });
            send(Response::new_ok(request, answer).into());
        })?;
        self.current = Some((id, interrupt, thread));
        Ok(())
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Asks the editor to open a report that has more than its first line.
fn show(scratch: &Scratch, request: &RequestId, report: &str) -> Option<Message> {
    let report = Some(report).filter(|it| it.trim_end().contains('\n'))?;
    let params = ShowDocumentParams {
        uri: scratch.write(Path::new("report.txt"), report)?,
        external: None,
        take_focus: Some(false),
        selection: None,
    };
    let id = format!("report {request}").into();
    Some(Request::new(id, ShowDocument::METHOD.into(), params).into())
}

/// The report's first line as a message and as a mark on the command, and the whole of it in the log.
fn announce(analysis: &Analysis, spec: &Spec, verdict: &Verdict, report: &str) -> [Message; 3] {
    let headline = report.lines().next().unwrap_or_default();
    let (typ, severity) = match verdict.status() {
        Status::Passed => (MessageType::INFO, DiagnosticSeverity::INFORMATION),
        Status::Unknown => (MessageType::WARNING, DiagnosticSeverity::WARNING),
        Status::Failed | Status::Error => (MessageType::ERROR, DiagnosticSeverity::ERROR),
    };
    let marks = [Diagnostic::warning(
        spec.model[verdict.command].span,
        headline,
    )]
    .into_iter()
    .chain(verdict.explanation.clone());
    let marks = marks.map(|it| lsp_types::Diagnostic {
        severity: Some(severity),
        ..analysis.convert(&it)
    });
    [
        analysis.publication(
            marks
                .chain(verdict.diagnostics.iter().map(|it| analysis.convert(it)))
                .collect(),
        ),
        notification::<LogMessage>(LogMessageParams {
            typ: MessageType::LOG,
            message: report.into(),
        }),
        notification::<ShowMessage>(ShowMessageParams {
            typ,
            message: headline.into(),
        }),
    ]
}

//! The compiler's diagnostics, as the protocol has them.

use invar_compiler::diagnostic::{Diagnostic, Severity};
use lsp_server::Message;
use lsp_types::notification::PublishDiagnostics;
use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, PublishDiagnosticsParams, Range,
};

use super::analysis::{Analysis, ROOT};

impl Analysis {
    /// The file's own diagnostics, and `more`.
    pub fn publication(&self, more: Vec<lsp_types::Diagnostic>) -> Message {
        // A warning inside another module belongs to that module's file.
        let is_shown = |it: &&Diagnostic| {
            it.severity == Severity::Error || it.span.is_none_or(|span| span.file == ROOT)
        };
        let all = self
            .diagnostics
            .iter()
            .filter(is_shown)
            .map(|it| self.convert(it))
            .chain(more)
            .collect();
        super::notification::<PublishDiagnostics>(PublishDiagnosticsParams::new(
            self.uri.clone(),
            all,
            Some(self.version),
        ))
    }

    /// A fault in another file is shown where this one leads to it.
    pub fn convert(&self, diagnostic: &Diagnostic) -> lsp_types::Diagnostic {
        let mut places = diagnostic
            .span
            .into_iter()
            .chain(diagnostic.labels.iter().map(|label| label.span));
        let place = places.find(|span| span.file == ROOT);
        let elsewhere = diagnostic
            .span
            .filter(|span| span.file != ROOT)
            .map(|span| (span, &diagnostic.message));
        let remarks = elsewhere.into_iter().chain(
            diagnostic
                .labels
                .iter()
                .map(|label| (label.span, &label.message)),
        );
        let related = remarks.filter_map(|(span, message)| {
            Some(DiagnosticRelatedInformation {
                location: self.location(span)?,
                message: message.clone(),
            })
        });
        lsp_types::Diagnostic {
            range: place.map_or(Range::default(), |span| self.range(span)),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
            }),
            source: Some("invar".into()),
            message: itertools::join(
                [&diagnostic.message].into_iter().chain(&diagnostic.help),
                "\n",
            ),
            related_information: Some(related.collect()),
            ..Default::default()
        }
    }
}

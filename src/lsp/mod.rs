//! `invar lsp`: a language server on standard input and output.
//!
//! Each open file is loaded as a model of its own, with the editor's unsaved text in place of what is
//! on disk. Edits only mark files as stale; they are read again when no message is waiting.

mod analysis;
mod completion;
mod diagnostics;
mod navigation;
mod outline;
mod places;
mod running;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use invar::Overlay;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::notification::{self as told, Notification as _};
use lsp_types::request::{self as asked, Request as _};
use lsp_types::*;

use analysis::Analysis;
use places::Scratch;
use running::Runner;

type Failure = Box<dyn Error + Send + Sync>;

/// A file that is open in the editor.
struct Document {
    uri: Uri,
    version: i32,
    /// `None` while it is stale.
    analysis: Option<Arc<Analysis>>,
}

struct Server {
    connection: Connection,
    documents: BTreeMap<PathBuf, Document>,
    /// The editor's text of the open files.
    buffers: Overlay,
    scratch: Arc<Scratch>,
    runner: Runner,
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(vec![".".into(), "/".into()]),
            ..Default::default()
        }),
        code_lens_provider: Some(CodeLensOptions {
            resolve_provider: None,
        }),
        code_action_provider: Some(true.into()),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: vec![running::CHECK.into()],
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// Serves one editor until it says to exit.
pub fn serve() -> Result<(), Failure> {
    let (connection, threads) = Connection::stdio();
    let (id, client) = connection.initialize_start()?;
    let server_info = ServerInfo {
        name: "invar".into(),
        version: Some(env!("CARGO_PKG_VERSION").into()),
    };
    let greeting = InitializeResult {
        capabilities: capabilities(),
        server_info: Some(server_info),
    };
    connection.initialize_finish(id, serde_json::to_value(greeting)?)?;
    let scratch = Arc::new(Scratch::new()?);
    let runner = Runner::new(&client, scratch.clone());
    Server {
        connection,
        documents: BTreeMap::new(),
        buffers: Overlay::default(),
        scratch,
        runner,
    }
    .listen()?;
    Ok(threads.join()?)
}

fn notification<N: told::Notification>(params: N::Params) -> Message {
    Notification::new(N::METHOD.into(), params).into()
}

impl Server {
    fn listen(mut self) -> Result<(), Failure> {
        loop {
            if self.connection.receiver.is_empty() {
                self.refresh();
            }
            match self
                .connection
                .receiver
                .recv()
                .map_err(|_| "the editor left without `shutdown`")?
            {
                Message::Request(request) if request.method == asked::Shutdown::METHOD => {
                    self.runner.stop();
                    self.connection.handle_shutdown(&request)?;
                    return Ok(());
                }
                Message::Request(request) => {
                    self.refresh();
                    self.respond(request);
                }
                Message::Notification(notification) => _ = self.heed(notification),
                Message::Response(_) => {}
            }
        }
    }

    /// An editor that has gone is noticed at the next read.
    fn send(&self, message: impl Into<Message>) {
        _ = self.connection.sender.send(message.into());
    }

    /// Reads the stale files again, and publishes their diagnostics.
    fn refresh(&mut self) {
        for (path, document) in self
            .documents
            .iter_mut()
            .filter(|(_, document)| document.analysis.is_none())
        {
            let analysis = Analysis::new(
                path,
                document.uri.clone(),
                document.version,
                &self.buffers,
                self.scratch.clone(),
            );
            _ = self
                .connection
                .sender
                .send(analysis.publication(Vec::new()));
            document.analysis = Some(analysis.into());
        }
    }

    /// Takes `text` as the contents of `path`, or else what is on disk.
    fn set_text(&mut self, path: &Path, text: Option<String>) {
        self.buffers.set(path, text);
        for document in self.documents.values_mut() {
            document
                .analysis
                .take_if(|analysis| analysis.depends_on(path));
        }
    }

    fn heed(&mut self, Notification { method, params }: Notification) -> serde_json::Result<()> {
        match method.as_str() {
            told::DidOpenTextDocument::METHOD => {
                let DidOpenTextDocumentParams {
                    text_document:
                        TextDocumentItem {
                            uri, version, text, ..
                        },
                } = serde_json::from_value(params)?;
                let path = places::path_of(&uri);
                self.set_text(&path, Some(text));
                self.documents.insert(
                    path,
                    Document {
                        uri,
                        version,
                        analysis: None,
                    },
                );
            }
            told::DidChangeTextDocument::METHOD => {
                let DidChangeTextDocumentParams {
                    text_document,
                    mut content_changes,
                } = serde_json::from_value(params)?;
                let path = places::path_of(&text_document.uri);
                if let (Some(document), Some(change)) =
                    (self.documents.get_mut(&path), content_changes.pop())
                {
                    document.version = text_document.version;
                    self.set_text(&path, Some(change.text));
                }
            }
            told::DidCloseTextDocument::METHOD => {
                let DidCloseTextDocumentParams {
                    text_document: TextDocumentIdentifier { uri },
                } = serde_json::from_value(params)?;
                let path = places::path_of(&uri);
                self.documents.remove(&path);
                self.set_text(&path, None);
                self.send(notification::<told::PublishDiagnostics>(
                    PublishDiagnosticsParams::new(uri, Vec::new(), None),
                ));
            }
            told::DidSaveTextDocument::METHOD | told::DidChangeWatchedFiles::METHOD => {
                self.documents
                    .values_mut()
                    .for_each(|document| document.analysis = None);
            }
            told::Cancel::METHOD => {
                self.runner
                    .cancel(&match serde_json::from_value::<CancelParams>(params)?.id {
                        NumberOrString::Number(id) => RequestId::from(id),
                        NumberOrString::String(id) => RequestId::from(id),
                    })
            }
            _ => {}
        }
        Ok(())
    }

    fn analysis(&self, uri: &Uri) -> Option<&Arc<Analysis>> {
        self.documents.get(&places::path_of(uri))?.analysis.as_ref()
    }

    /// The file, and the place in it.
    fn at(
        &self,
        TextDocumentPositionParams {
            text_document,
            position,
        }: &TextDocumentPositionParams,
    ) -> Option<(&Analysis, u32)> {
        let analysis = self.analysis(&text_document.uri)?;
        Some((analysis, analysis.offset(*position)))
    }

    fn respond(&mut self, request: Request) {
        let response = match request.method.as_str() {
            asked::HoverRequest::METHOD => answer::<asked::HoverRequest>(request, |it| {
                let (analysis, offset) = self.at(&it.text_document_position_params)?;
                analysis.hover(offset)
            }),
            asked::GotoDefinition::METHOD => answer::<asked::GotoDefinition>(request, |it| {
                let (analysis, offset) = self.at(&it.text_document_position_params)?;
                Some(
                    analysis
                        .declarations(offset)
                        .into_iter()
                        .filter_map(|span| analysis.location(span))
                        .collect::<Vec<_>>()
                        .into(),
                )
            }),
            asked::References::METHOD => answer::<asked::References>(request, |it| {
                let (analysis, offset) = self.at(&it.text_document_position)?;
                let all = self
                    .documents
                    .values()
                    .filter_map(|document| document.analysis.as_deref());
                Some(analysis.references(offset, all, it.context.include_declaration))
            }),
            asked::Completion::METHOD => answer::<asked::Completion>(request, |it| {
                let (analysis, offset) = self.at(&it.text_document_position)?;
                Some(analysis.completions(offset, &self.buffers).into())
            }),
            asked::DocumentSymbolRequest::METHOD => {
                answer::<asked::DocumentSymbolRequest>(request, |it| {
                    Some(self.analysis(&it.text_document.uri)?.outline().into())
                })
            }
            asked::Formatting::METHOD => answer::<asked::Formatting>(request, |it| {
                self.analysis(&it.text_document.uri)?.formatting()
            }),
            asked::CodeLensRequest::METHOD => answer::<asked::CodeLensRequest>(request, |it| {
                let lens = |(range, command)| CodeLens {
                    range,
                    command: Some(command),
                    data: None,
                };
                Some(
                    self.analysis(&it.text_document.uri)?
                        .runnables()
                        .into_iter()
                        .map(lens)
                        .collect(),
                )
            }),
            asked::CodeActionRequest::METHOD => answer::<asked::CodeActionRequest>(request, |it| {
                let is_chosen = |range: &Range| {
                    range.start.line <= it.range.end.line && it.range.start.line <= range.end.line
                };
                let chosen = self
                    .analysis(&it.text_document.uri)?
                    .runnables()
                    .into_iter()
                    .filter(|(range, _)| is_chosen(range));
                Some(chosen.map(|(_, command)| command.into()).collect())
            }),
            asked::ExecuteCommand::METHOD => match self.execute(&request) {
                Ok(()) => return,
                Err(why) => {
                    Response::new_err(request.id, ErrorCode::InvalidParams as i32, why.to_string())
                }
            },
            unknown => Response::new_err(
                request.id.clone(),
                ErrorCode::MethodNotFound as i32,
                format!("there is no method `{unknown}`"),
            ),
        };
        self.send(response);
    }

    /// Starts a check, which sends the response when it ends.
    fn execute(&mut self, request: &Request) -> Result<(), Failure> {
        let ExecuteCommandParams {
            command, arguments, ..
        } = serde_json::from_value(request.params.clone())?;
        if command != running::CHECK {
            return Err(format!("there is no command `{command}`").into());
        }
        let (uri, name): (Uri, String) = serde_json::from_value(arguments.into())?;
        let analysis = self.analysis(&uri).ok_or("the file is not open")?.clone();
        let sender = self.connection.sender.clone();
        self.runner.start(
            request.id.clone(),
            analysis,
            &name,
            self.buffers.clone(),
            move |message| _ = sender.send(message),
        )
    }
}

fn answer<R: asked::Request>(
    request: Request,
    work: impl FnOnce(R::Params) -> R::Result,
) -> Response {
    match serde_json::from_value(request.params) {
        Ok(params) => Response::new_ok(request.id, work(params)),
        Err(error) => Response::new_err(
            request.id,
            ErrorCode::InvalidParams as i32,
            error.to_string(),
        ),
    }
}

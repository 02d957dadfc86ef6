//! The loop that takes the editor's messages, and sends answers and marks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use super::documents::{Documents, key};
use super::problems;
use super::protocol::{Document, Mark, Params, Reply, Severity, Uri, path_of};
use super::unit::Member;
use super::verdicts::{COMMAND, Check};
use crate::cancel::CancelToken;
use crate::pool;
use crate::query::Options;

/// The errors are looked for once the editor has been silent for so long. Less shows them sooner,
/// and reads a large program more often in vain.
const PAUSE: Duration = Duration::from_millis(40);

/// The longest that the server may read a program while the editor waits.
const READING: Duration = Duration::from_secs(5);

/// How the server ends without the protocol's `shutdown` and `exit`.
pub(super) enum Ending {
    /// No more messages come.
    Closed,
    Refused(String),
}

pub(super) struct Server {
    connection: Connection,
    options: Options,
    documents: Documents,
    /// The document of the last message, for a command that names none.
    latest: Option<PathBuf>,
    check: Option<Check>,
    /// The marks of the last check. Any edit removes them, as it may have made them untrue.
    verdicts: Vec<Mark>,
    /// The marks that the editor shows, and whether they may be out of date.
    published: BTreeMap<Uri, Vec<Mark>>,
    is_stale: bool,
}

type Handler = fn(Member, &Documents, &Params, &CancelToken) -> Reply;

fn handler(method: &str) -> Option<Handler> {
    Some(match method.strip_prefix("textDocument/")? {
        "definition" => |file, _, at, _| file.definition(at.position),
        "references" => Member::references,
        "prepareRename" => |file, _, at, _| file.prepare_rename(at.position),
        "rename" => Member::rename,
        "documentSymbol" => |file, _, _, _| file.outline(),
        "hover" => |file, _, at, _| file.hover(at.position),
        "completion" => |file, _, at, _| file.completion(at.position),
        "formatting" => |file, _, _, _| file.formatting(),
        "codeAction" => |file, _, at, _| {
            let (title, arguments) = ("Check this program", [&at.text_document.uri]);
            let action = json!({ "title": title, "command": COMMAND, "arguments": arguments });
            Ok(file.inspection.program.map(|_| action).into_iter().collect())
        },
        _ => return None,
    })
}

fn greeting() -> Value {
    json!({
        "serverInfo": { "name": "dedalus-sm", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": 1, "save": true },
            "definitionProvider": true,
            "referencesProvider": true,
            "renameProvider": { "prepareProvider": true },
            "documentSymbolProvider": true,
            "hoverProvider": true,
            "completionProvider": { "triggerCharacters": ["#", "$"] },
            "documentFormattingProvider": true,
            "codeActionProvider": true,
            "executeCommandProvider": { "commands": [COMMAND] },
        },
    })
}

impl Server {
    pub(super) fn serve(connection: Connection, options: Options) -> Result<(), Ending> {
        let ending = |error: lsp_server::ProtocolError| match error.channel_is_disconnected() {
            true => Ending::Closed,
            false => Ending::Refused(error.to_string()),
        };
        let (id, editor) = connection.initialize_start().map_err(ending)?;
        connection.initialize_finish(id, greeting()).map_err(ending)?;
        let folders = editor["workspaceFolders"].as_array().into_iter().flatten();
        let folders = folders.map(|folder| &folder["uri"]).chain([&editor["rootUri"]]);
        let mut documents = Documents::default();
        documents.folders.extend(folders.filter_map(|uri| path_of(uri.as_str()?)));
        documents.folders.dedup();
        let (latest, check, verdicts, published, is_stale) = Default::default();
        let mut server =
            Self { connection, options, documents, latest, check, verdicts, published, is_stale };
        if editor["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"]
            == true
        {
            server.watch_files();
        }
        loop {
            let receiver = &server.connection.receiver;
            let message = match server.is_stale || server.check.is_some() {
                true => receiver.recv_timeout(PAUSE),
                false => receiver.recv().map_err(Into::into),
            };
            match message {
                Ok(Message::Request(request)) if request.method == "shutdown" => {
                    server.cancel_check("the editor is closing");
                    return server.connection.handle_shutdown(&request).map(drop).map_err(ending);
                }
                Ok(Message::Request(request)) => server.answer(request),
                Ok(Message::Notification(notification)) => server.note(notification),
                Ok(Message::Response(_)) => {}
                Err(error) if error.is_disconnected() => return Err(Ending::Closed),
                Err(_) => server.publish(),
            }
            server.finish_check();
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        if method == "workspace/executeCommand" {
            return match self.start_check(id.clone(), &params) {
                Ok(check) => self.check = Some(check),
                Err(cause) => self.refuse(id, ErrorCode::RequestFailed, cause),
            };
        }
        let Some(handler) = handler(&method) else {
            return self.refuse(id, ErrorCode::MethodNotFound, format!("no method {method}"));
        };
        let params: Params = match serde_json::from_value(params) {
            Ok(params) => params,
            Err(error) => return self.refuse(id, ErrorCode::InvalidParams, error.to_string()),
        };
        self.latest = Some(key(&params.text_document.uri));
        match self.with_latest(|file, all, cancel| handler(file, all, &params, cancel)) {
            Ok(result) => self.send(Response::new_ok(id, result)),
            Err(cause) => self.refuse(id, ErrorCode::RequestFailed, cause),
        }
    }

    /// Reads the latest document, and does `work` on it.
    fn with_latest<T: Send>(
        &self,
        work: impl FnOnce(Member, &Documents, &CancelToken) -> Result<T, String> + Send,
    ) -> Result<T, String> {
        let (all, path) = (&self.documents, self.latest.as_ref().ok_or("no file is open")?);
        pool::with_timeout(&CancelToken::default(), READING, |cancel| {
            let file = Member::read(all, path, cancel).map_err(|stop| stop.to_string())?;
            work(file.ok_or("the file cannot be read")?, all, cancel)
        })
    }

    fn note(&mut self, Notification { method, params }: Notification) {
        let is_edit = match method.as_str() {
            "$/cancelRequest" => {
                if self.check.as_ref().is_some_and(|check| json!(check.request) == params["id"]) {
                    self.cancel_check("the editor has cancelled it");
                }
                return;
            }
            "workspace/didChangeWatchedFiles" => {
                let changes = params["changes"].as_array().into_iter().flatten();
                changes.filter_map(|it| it["uri"].as_str()).any(|uri| !self.documents.is_open(uri))
            }
            // A notification has no answer in which to refuse it.
            _ => serde_json::from_value(params).is_ok_and(|params| self.update(&method, params)),
        };
        self.is_stale = true;
        if is_edit {
            self.cancel_check("the text has changed");
            self.verdicts.clear();
        }
    }

    /// Takes in what has happened to a document, and says whether its text has changed by that.
    fn update(&mut self, method: &str, mut params: Params) -> bool {
        let Document { uri, text } = params.text_document;
        self.latest = Some(key(&uri));
        match (method, params.content_changes.pop().map(|it| it.text).or(text)) {
            ("textDocument/didOpen", Some(text)) => {
                self.documents.set(uri.clone(), text);
                self.documents.is_unsaved(&uri)
            }
            ("textDocument/didChange", Some(text)) => {
                self.documents.set(uri, text);
                true
            }
            ("textDocument/didClose", _) => {
                let was_unsaved = self.documents.is_unsaved(&uri);
                self.documents.close(&uri);
                self.latest = self.documents.paths().next().cloned();
                was_unsaved
            }
            _ => false,
        }
    }

    /// Asks the editor to tell of changes to the programs on the disk.
    fn watch_files(&self) {
        let method = "workspace/didChangeWatchedFiles";
        let options = json!({ "watchers": [{ "globPattern": "**/*.{ded,dl}" }] });
        let all = [json!({ "id": method, "method": method, "registerOptions": options })];
        self.send(Request::new(
            0.into(),
            "client/registerCapability".into(),
            json!({ "registrations": all }),
        ));
    }

    fn start_check(&mut self, id: RequestId, params: &Value) -> Result<Check, String> {
        if params["command"] != COMMAND {
            return Err(format!("the only command is `{COMMAND}`"));
        }
        self.cancel_check("another has begun");
        self.verdicts.clear();
        self.is_stale = true;
        match &params["arguments"][0] {
            Value::Null => {}
            Value::String(uri) => self.latest = Some(key(uri)),
            _ => return Err("the argument is the URI of a document".into()),
        }
        let options = &self.options;
        self.with_latest(|file, _, _| Check::start(id, file, options))
    }

    fn cancel_check(&mut self, reason: &str) {
        if let Some(check) = self.check.take() {
            let cause = format!("the check has stopped, as {reason}");
            self.refuse(check.request.clone(), ErrorCode::RequestCanceled, cause);
        }
    }

    fn finish_check(&mut self) {
        let Some(ended) = self.check.as_mut().and_then(Check::poll) else { return };
        let Some(id) = self.check.take().map(|check| check.request.clone()) else { return };
        match ended {
            Ok(checked) => {
                (self.verdicts, self.is_stale) = (checked.marks, true);
                self.publish();
                self.show(checked.summary);
                self.send(Response::new_ok(id, checked.result));
            }
            Err(error) => self.refuse(id, ErrorCode::RequestFailed, error.to_string()),
        }
    }

    /// Sends the marks of each file whose marks have changed.
    fn publish(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let all = &self.documents;
        let errors = all.paths().flat_map(|path| {
            let work = |cancel: &CancelToken| problems::marks(all, path, cancel);
            pool::with_timeout(&CancelToken::default(), READING, work)
        });
        let open = all.paths().map(|path| (all.uri(path), Vec::new()));
        let mut marks: BTreeMap<Uri, Vec<Mark>> = open.collect();
        for mark in errors.chain(self.verdicts.iter().cloned()) {
            let own = marks.entry(mark.uri.clone()).or_default();
            if !own.contains(&mark) {
                own.push(mark);
            }
        }
        let cleared = self.published.keys().filter(|uri| !marks.contains_key(*uri));
        let changed = marks.iter().filter(|(uri, own)| self.published.get(*uri) != Some(own));
        for (uri, own) in changed.chain(cleared.zip(std::iter::repeat(&Vec::new()))) {
            let params = json!({ "uri": uri, "diagnostics": own });
            self.send(Notification::new("textDocument/publishDiagnostics".into(), params));
        }
        self.published = marks;
    }

    fn show(&self, (severity, message): (Severity, String)) {
        let params = json!({ "type": severity as u8, "message": message });
        self.send(Notification::new("window/showMessage".into(), params));
    }

    fn refuse(&self, id: RequestId, code: ErrorCode, cause: String) {
        self.send(Response::new_err(id, code as i32, cause));
    }

    /// If the editor has gone, the next message that is waited for will tell.
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }
}

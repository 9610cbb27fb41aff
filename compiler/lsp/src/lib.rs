//! The language server: diagnostics, hover, definitions, completion, renaming, formatting and quick fixes.

mod assist;
mod edits;
mod position;
mod workspace;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::workspace::Workspace;

/// Serves one editor on standard input and output, until it says `exit`.
pub fn serve() -> Result<(), Box<dyn std::error::Error>> {
    let (connection, threads) = Connection::stdio();
    connection.initialize(json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "completionProvider": { "triggerCharacters": ["."] },
        "renameProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
    }))?;
    let mut workspace = Workspace::default();
    while let Ok(message) = connection.receiver.recv() {
        match message {
            Message::Request(request) if connection.handle_shutdown(&request)? => break,
            Message::Request(request) => {
                workspace.refresh();
                connection.sender.send(answer(&mut workspace, request).into())?;
            }
            Message::Notification(Notification { method, .. }) if method == "exit" => {
                return Err("`exit` came before `shutdown`".into());
            }
            Message::Notification(Notification { method, params }) => workspace.notice(&method, &params),
            Message::Response(_) => {}
        }
        // Keystrokes that have piled up are checked once.
        if connection.receiver.is_empty() {
            for params in workspace.diagnostics_to_publish() {
                connection.sender.send(Notification::new("textDocument/publishDiagnostics".into(), params).into())?;
            }
        }
    }
    drop(connection);
    Ok(threads.join()?)
}

fn answer(workspace: &mut Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
        "textDocument/hover" => Ok(assist::hover(workspace, &params)),
        "textDocument/definition" => Ok(assist::definition(workspace, &params)),
        "textDocument/references" => Ok(assist::references(workspace, &params)),
        "textDocument/completion" => Ok(assist::completion(workspace, &params)),
        "textDocument/formatting" => Ok(edits::format(workspace, &params)),
        "textDocument/codeAction" => Ok(edits::quick_fixes(workspace, &params)),
        "textDocument/rename" => edits::rename(workspace, &params),
        _ => return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("`{method}` is not supported")),
    };
    match result {
        Ok(value) => Response::new_ok(id, value.unwrap_or(Value::Null)),
        Err(why) => Response::new_err(id, ErrorCode::RequestFailed as i32, why),
    }
}

//! The language server: diagnostics, hover, definitions, completion, renaming, formatting and quick fixes.

mod assist;
mod complete;
mod cursor;
mod edits;
mod infer;
mod outline;
mod position;
mod tokens;
mod workspace;

use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::workspace::Workspace;

/// Keystrokes that come closer together than this, or have piled up, are checked once.
const QUIET: Duration = Duration::from_millis(5);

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
    let (mut workspace, mut is_shut_down) = (Workspace::default(), false);
    let publish = |workspace: &mut Workspace| {
        workspace.diagnostics_to_publish().into_iter().try_for_each(|params| {
            let notification = Notification::new("textDocument/publishDiagnostics".into(), params);
            connection.sender.send(notification.into()).map_err(|_| "the editor has stopped listening")
        })
    };
    loop {
        let mut next = connection.receiver.recv_timeout(QUIET).ok();
        if next.is_none() {
            if !is_shut_down {
                publish(&mut workspace)?;
            }
            next = connection.receiver.recv().ok();
        }
        let response = match next {
            None => break,
            Some(Message::Notification(Notification { method, .. })) if method == "exit" => match is_shut_down {
                true => break,
                false => return Err("`exit` came before `shutdown`".into()),
            },
            Some(Message::Notification(Notification { method, params })) => {
                workspace.notice(&method, &params);
                continue;
            }
            Some(Message::Response(_)) => continue,
            Some(Message::Request(Request { id, .. })) if is_shut_down => {
                Response::new_err(id, ErrorCode::InvalidRequest as i32, "the server has shut down".into())
            }
            Some(Message::Request(Request { id, method, .. })) if method == "shutdown" => {
                is_shut_down = true;
                Response::new_ok(id, ())
            }
            Some(Message::Request(request)) => {
                // Not every editor tells of changes on disk, and an edit to an old text would garble the file.
                if request.method == "textDocument/rename" {
                    workspace.invalidate();
                }
                publish(&mut workspace)?;
                answer(&workspace, request)
            }
        };
        connection.sender.send(response.into())?;
    }
    drop(connection);
    Ok(threads.join()?)
}

fn answer(workspace: &Workspace, Request { id, method, params }: Request) -> Response {
    let result = match method.as_str() {
        "textDocument/hover" => Ok(assist::hover(workspace, &params)),
        "textDocument/definition" => Ok(assist::definition(workspace, &params)),
        "textDocument/references" => Ok(assist::references(workspace, &params)),
        "textDocument/completion" => Ok(complete::completion(workspace, &params)),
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

//! The language server: diagnostics, hover, definitions, completion, renaming, formatting and quick fixes.

mod assist;
mod complete;
mod cursor;
mod edits;
mod infer;
mod outline;
mod position;
mod review;
mod tokens;
mod workspace;

use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::workspace::Workspace;

/// Keystrokes that come closer together than this, or have piled up, are checked once.
const QUIET: Duration = Duration::from_millis(5);
/// Diagnostics wait so long for the review, lest its findings flicker with each keystroke. Later ones follow by themselves.
const PATIENCE: Duration = Duration::from_millis(50);
/// A request that is answered once all diagnostics are published, the review's too.
const REVIEWED: &str = "adp/reviewed";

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
    let publish = |workspace: &mut Workspace, patience| {
        workspace.refresh(patience);
        workspace.diagnostics_to_publish().into_iter().try_for_each(|params| {
            let notification = Notification::new("textDocument/publishDiagnostics".into(), params);
            connection.sender.send(notification.into()).map_err(|_| "the editor has stopped listening")
        })
    };
    loop {
        let received = connection.receiver.recv_timeout(QUIET);
        let (is_gone, mut next) = (received.as_ref().is_err_and(|it| it.is_disconnected()), received.ok());
        if next.is_none() {
            if !is_shut_down {
                publish(&mut workspace, Some(PATIENCE))?;
                if workspace.reviewer.is_busy() && !is_gone {
                    continue;
                }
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
                publish(&mut workspace, Some(PATIENCE).filter(|_| request.method != REVIEWED))?;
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
        REVIEWED => Ok(None),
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

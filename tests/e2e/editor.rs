//! `adpc lsp`, through the protocol. In these texts `|` marks the cursor.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};

use adp_tests::command::Shell;
use adp_tests::repo;
use serde_json::{Value, json};

use crate::shell;

const PARTS: &str = "import \"std\"
enum Mode { SAFE, RUN }
unit frame
/// The *main* `bus_1`.
channel bus: mV every 1 s
action cut(rail: int) id 1
template guard(x: V, top: const V = 5 V) {
    signal margin = top - x
    limit high on x { warning > top }
}
";

/// The editor's side of a session, in a folder that has `my parts.adp`.
struct Editor {
    shell: Shell,
    server: Child,
    output: BufReader<ChildStdout>,
    /// The open documents and the latest diagnostics, by name.
    texts: BTreeMap<String, String>,
    diagnostics: BTreeMap<String, Value>,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

fn name(uri: &str) -> String {
    uri.rsplit('/').next().unwrap().replace("%20", " ")
}

fn position(before: &str) -> Value {
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}

fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    let byte = |wanted: &Value| {
        let line = text.split_inclusive('\n').take(wanted["line"].as_u64().unwrap() as usize).map(str::len).sum();
        (line..=text.len()).find(|&at| text.get(..at).is_some_and(|before| position(before) == *wanted)).unwrap()
    };
    byte(&range["start"])..byte(&range["end"])
}

fn edited(text: &str, edits: &Value) -> String {
    let mut edits: Vec<_> = items(edits).iter().map(|it| (bytes(text, &it["range"]), string(&it["newText"]))).collect();
    edits.sort_by_key(|(range, _)| range.start);
    let mut text = text.to_owned();
    edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, new));
    text
}

impl Editor {
    fn new() -> Self {
        let shell = shell();
        shell.write("my parts.adp", PARTS);
        let mut server =
            shell.command(["lsp", "--stdio"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { shell, server, output, texts: BTreeMap::new(), diagnostics: BTreeMap::new() };
        assert_eq!(
            editor.request("initialize", json!({ "capabilities": {} })).unwrap()["capabilities"]["hoverProvider"],
            true
        );
        editor.send(json!({ "method": "initialized", "params": {} }));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the server has stopped");
        }
        let mut body = vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if let Some(uri) = message["params"]["uri"].as_str() {
            self.diagnostics.insert(name(uri), message["params"]["diagnostics"].clone());
        }
        message
    }

    fn request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        let response = std::iter::repeat_with(|| self.receive()).find(|message| message["id"] == 1).unwrap();
        response.get("error").cloned().map_or_else(|| Ok(response["result"].clone()), Err)
    }

    fn document(&self, name: &str) -> Value {
        let file = format!("file://{}", self.shell.path(name).display()).replace(' ', "%20");
        json!({ "uri": if name.starts_with("untitled:") { name } else { &file } })
    }

    fn text(&self, name: &str) -> String {
        self.texts.get(name).cloned().unwrap_or_else(|| fs::read_to_string(self.shell.path(name)).unwrap())
    }

    /// Opens or changes a document, and does not save it.
    fn set(&mut self, name: &str, text: &str) -> &mut Self {
        let mut params = json!({ "textDocument": self.document(name) });
        if self.texts.insert(name.into(), text.into()).is_some() {
            params["contentChanges"] = json!([{ "text": text }]);
            self.send(json!({ "method": "textDocument/didChange", "params": params }));
        } else {
            params["textDocument"]["text"] = text.into();
            self.send(json!({ "method": "textDocument/didOpen", "params": params }));
        }
        self
    }

    fn close(&mut self, name: &str) -> &mut Self {
        self.texts.remove(name);
        self.send(json!({ "method": "textDocument/didClose", "params": { "textDocument": self.document(name) } }));
        self
    }

    /// Each diagnostic's file and the text that it marks.
    fn problems(&mut self) -> Vec<String> {
        self.request("adp/reviewed", Value::Null).unwrap();
        let each = self.diagnostics.iter().flat_map(|(name, list)| items(list).iter().map(move |it| (name, it)));
        each.map(|(name, it)| format!("{name}: {}", &self.text(name)[bytes(&self.text(name), &it["range"])])).collect()
    }

    fn ask_in(&mut self, name: &str, method: &str, marked: &str, new_name: &str) -> Result<Value, Value> {
        let (before, after) = marked.split_once('|').unwrap();
        let at = position(before);
        let params = json!({
            "textDocument": self.document(name), "position": at, "range": { "start": at, "end": at },
            "context": { "includeDeclaration": true }, "newName": new_name,
        });
        self.set(name, &[before, after].concat()).request(&format!("textDocument/{method}"), params)
    }

    /// Asks in a policy that imports the parts.
    fn ask(&mut self, method: &str, marked: &str) -> Value {
        self.ask_in("p.adp", method, &format!("import \"my parts.adp\"\n{marked}"), "").unwrap()
    }

    fn apply(&mut self, edit: &Value) -> &mut Self {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            self.set(&name(uri), &edited(&self.text(&name(uri)), edits));
        }
        self
    }

    /// The text of a policy after a rename, or why there is none.
    fn rename(&mut self, marked: &str, to: &str) -> Result<String, String> {
        let edit = self.ask_in("p.adp", "rename", marked, to).map_err(|error| string(&error["message"]).to_owned())?;
        Ok(self.apply(&edit).text("p.adp"))
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Waiting closes the server's input, at which it must end by itself.
        _ = self.server.wait();
    }
}

fn place(location: &Value) -> String {
    let start = &location["range"]["start"];
    format!("{}:{}:{}", name(string(&location["uri"])), start["line"], start["character"])
}

#[test]
fn diagnostics_follow_the_typing() {
    let mut editor = Editor::new();
    for name in ["a b.adp", "untitled:Untitled-1"] {
        for end in ["\n", "\r\n"] {
            let text = format!("\u{feff}channel t: °C{end}/* 🛰 °C */ limit hot on t {{ warning > 50 }}{end}");
            assert_eq!(editor.set(name, &text).problems(), [format!("{name}: 50")]);
            assert_eq!(editor.set(name, &text.replace("50", "50 °C")).problems(), [""; 0]);
            assert_eq!(editor.set(name, &text.replace("°C", "°X")).problems(), [format!("{name}: °X")]);
        }
        assert_eq!(editor.close(name).problems(), [""; 0]);
    }
    let ramp = "channel n: int raw u8 every 1 s\nrule r { warning when n > 1 }\n\
        test \"t\" { from 0 s to 256 s: n = int(time / 1 s) }";
    assert_eq!(editor.set("p.adp", ramp).problems(), ["p.adp: int(time / 1 s)"]);
    editor.set("p.adp", "channel t: V\nchannel t: V\n").receive();
    let duplicate = &editor.diagnostics["p.adp"][0];
    assert_eq!((&duplicate["code"], &duplicate["severity"]), (&adp_lang::Code::Duplicate.id().into(), &1.into()));
    assert_eq!(place(&duplicate["relatedInformation"][0]["location"]), "p.adp:0:8");
}

#[test]
fn an_import_is_checked_as_a_part_of_its_policy() {
    let mut editor = Editor::new();
    editor.shell.write("part.adp", "limit high on v { warning > 5 }");
    assert_eq!(editor.set("p.adp", "import \"part.adp\"\nchannel v: V").problems(), ["part.adp: 5"]);
    assert_eq!(editor.set("part.adp", "limit high on v { warning > 5 V }").problems(), [""; 0]);
    assert_eq!(editor.close("part.adp").problems(), ["part.adp: 5"]);
    editor.shell.write("part.adp", "limit high on w { warning > 5 V }");
    editor.send(json!({ "method": "workspace/didChangeWatchedFiles", "params": { "changes": [] } }));
    assert_eq!(editor.problems(), ["part.adp: w"]);
    assert_eq!(editor.close("p.adp").problems(), [""; 0]);
}

#[test]
fn a_project_brings_in_policies_that_are_not_open() {
    let mut editor = Editor::new();
    let policy = "import \"my parts.adp\"\nuse main = guard(bus)\n";
    fs::create_dir(editor.shell.path("sub")).unwrap();
    editor.shell.write("a.adp", policy).write("b.adp", policy);
    editor.shell.write("adp.toml", "[[policy]]\npath = \"./a.adp\"\n[[policy]]\npath = \"sub/../b.adp\"\n");
    let marked = PARTS.replace("template ", "template |");
    assert_eq!(items(&editor.ask_in("my parts.adp", "references", &marked, "").unwrap()).len(), 3);

    // The rename must see a change on disk that nobody has announced.
    editor.shell.write("b.adp", format!("\n{policy}"));
    let params = json!({
        "textDocument": editor.document("my parts.adp"), "position": { "line": 6, "character": 9 }, "newName": "ward",
    });
    let edit = editor.request("textDocument/rename", params).unwrap();
    assert_eq!(editor.apply(&edit).problems(), [""; 0]);
    assert_eq!(editor.text("b.adp"), format!("\n{}", policy.replace("guard", "ward")));

    editor.shell.write("adp.toml", "[[policy]");
    assert_eq!(editor.close("b.adp").problems(), ["adp.toml: "]);
}

#[test]
fn hover_gives_the_unit_and_the_doc_comment() {
    let mut editor = Editor::new();
    for (marked, expected) in [
        ("signal s = /* 🛰 */ b|us", "    channel bus: mV every 1 s\n\na voltage in mV\n\nThe \\*main\\* `bus_1`\\."),
        ("use g = guard(bus)\nsignal s = g.|margin", "    signal margin = top - x\n\na voltage in mV"),
        ("const M = S|AFE", "    enum Mode { SAFE, RUN }\n\n0 in `Mode`"),
        ("const T = 5 °|C", "`°C` measures a temperature"),
        ("const T = 5 V/m|in", "`min` measures a duration"),
        ("signal s = a|bs(bus)", "`abs(x)`"),
        ("fn unused(x: V) -> V = |x", "    fn unused(x: V) -> V = x"),
        ("// a|bs(bus)", ""),
    ] {
        assert_eq!(editor.ask("hover", marked)["contents"]["value"].as_str().unwrap_or_default(), expected, "{marked}");
    }
}

#[test]
fn definitions_and_references_cross_files() {
    let mut editor = Editor::new();
    assert_eq!(place(&editor.ask("definition", "use g = guard(bus, |top: 3 V)")), "my parts.adp:6:21");
    assert_eq!(place(&editor.ask("definition", "limit unfinished on bus| {")), "my parts.adp:4:8");
    assert_eq!(place(&editor.ask("definition", "import \"my |parts.adp\"")), "my parts.adp:0:0");
    let location = editor.ask("definition", "signal s = st|uck(bus, 3)");
    let library = fs::read_to_string(string(&location["uri"]).strip_prefix("file://").unwrap()).unwrap();
    assert!(library[bytes(&library, &location["range"]).start..].starts_with("stuck(x: any"));
    let found = editor.ask("references", "signal s = |bus\nfn f(bus: V) = bus\nfn g() = bus // bus");
    assert_eq!(items(&found).iter().map(place).collect::<Vec<_>>(), ["my parts.adp:4:8", "p.adp:1:11", "p.adp:3:9"]);
}

#[test]
fn completion_works_in_text_that_does_not_parse() {
    let mut editor = Editor::new();
    for (marked, wanted, unwanted) in [
        ("limit l on |", "bus stuck abs SAFE when", "margin top mV frame"),
        ("limit l on bus { warning > 5 |", "mV frame samples", "bus Mode"),
        ("channel c: |", "V Mode frame bool", "bus"),
        ("fn f(x: V) -> m/|", "s", "bus x"),
        ("const C = [1 V: |", "bus", "mV"),
        ("rule r { on warning do c|", "cut", "bus Mode when"),
        ("const M = Mode.|", "SAFE RUN", "bus"),
        ("for n in 0 .. 1 { use g = guard(bus) }\nsignal s = g[0].|", "margin high", "x top bus"),
        ("template t(own: V) {\n  signal local = own\n  for n in 0 .. 1 {\n    limit l on |", "own local n", "top"),
        ("template t(own: V) {\n  signal local =\nsignal s = |", "bus", "own local"),
        ("// the b|", "", "bus"),
        ("channel c: V from \"b|\"", "", "bus"),
    ] {
        let offered = editor.ask("completion", marked);
        let has = |word: &str| items(&offered).iter().any(|item| item["label"] == word);
        assert!(wanted.split_whitespace().all(has) && !unwanted.split(' ').any(has), "{marked}: {offered}");
    }
    let offered = editor.ask("completion", "const T = 5 °|");
    let celsius = items(&offered).iter().find(|item| item["label"] == "°C").unwrap();
    assert!(edited(&editor.text("p.adp"), &json!([celsius["textEdit"]])).ends_with("= 5 °C"));
}

#[test]
fn rename_finds_every_use_and_no_other() {
    let mut editor = Editor::new();
    // Each `@` is the name to change, which is `x`; a plain `x` is another one.
    for text in [
        "fn f(@: V) -> V = @ * 2\nconst x = f(@: 1 V) // x\r\n",
        "const @ = 1 V\nfn unused(y: V) = y + @ + sum(x for x in [y]) + @\nfn other(x: V) = x",
        "const @ = 1 V\nfor n in 1 .. 0 { signal s = @ }\naction never(n: int) id 1 { requires @ > 0 V }",
        "template t(@: V) { limit x on @ { warning > 1 V } }",
        "template t() { const @ = 1 }\nfor n in 0 .. 1 { use u = t() }\nconst x = u[1].@\nfn f() = u[0].@ + x",
        "for n in 0 .. 1 { const @ = n }\nconst y = /* 🛰° */ @[0] + @[1]",
        "enum E { @ }\nenum F { x }\nfn f(e: E) = e == E.@ or F.x == F.x",
        "unit @\nconst x = 3 @*@\nfn f(y: @/s) -> @ = y * 1 s + 2 @ * x",
        "action a(@: int) id 1\nchannel x: V every 1 s\nlimit l on x { warning > 1 V on warning do a(@: 1) }",
        "channel x: V every 1 s\nlimit @ on x { warning > 1 V }\n\
        template t() { rule r { warning when x > 1 V inhibited by @ } }",
        "spacecraft @ {}\nchannel x: V\ntest \"x\" for @ { at 0 s: x = 1 V }",
    ] {
        for (at, _) in text.match_indices('@') {
            let marked = [&text[..at], "|", &text[at..]].concat().replace('@', "x");
            assert_eq!(editor.rename(&marked, "new"), Ok(text.replace('@', "new")), "{marked}");
        }
    }
    let text = "const @ = true\nchannel v: V every 1 s\nlimit l on v { warning > 1 V on warning do a() }\n\
        action a() id 1\nfn f() = not @";
    assert_eq!(
        editor.rename(&text.replacen('@', "|warning", 1).replace('@', "warning"), "w"),
        Ok(text.replace('@', "w"))
    );
}

#[test]
fn a_renamed_channel_keeps_its_column() {
    let mut editor = Editor::new();
    editor.rename("import \"my parts.adp\"\nsignal s = |bus", "new").unwrap();
    assert_eq!(editor.text("my parts.adp"), PARTS.replace("bus: mV", "new: mV from \"bus\""));
    for (marked, expected) in [
        ("channel |v: V from \"U\"", "channel new: V from \"U\""),
        ("for n in 0 .. 1 { channel |v[2]: V }", "for n in 0 .. 1 { channel new[2]: V from \"v[{}][{}]\" }"),
    ] {
        assert_eq!(editor.rename(marked, "new").unwrap(), expected);
    }
}

#[test]
fn rename_refuses_to_change_the_meaning() {
    let mut editor = Editor::new();
    for (marked, to, why) in [
        ("const |a = 1", "2b", "a name is"),
        ("const |a = 1\nconst b = 2", "b", "is taken"),
        ("const |a = 1\nfn f(b: int) = a + b\nconst c = f(1)", "b", "is taken"),
        ("const |a = 1\nfn unused(b: int) = a + b", "b", "is taken"),
        ("fn |f(x: int) = x\nconst a = abs(1)", "abs", "is taken"),
        ("const |a = 1\nconst b = (a", "c", "errors first"),
        ("import \"std\"\nconst a = |majority([true])", "c", "only what the policy declares"),
        ("const a = 1 |V", "c", "no name here"),
        ("template t() { channel v: V }\nuse |a = t()", "b", "column `b.v` in place of `a.v`"),
        ("enum E { |A }\nchannel v[E]: V", "B", "column `v[B]` in place of `v[A]`"),
    ] {
        let refusal = editor.rename(marked, to).unwrap_err();
        assert!(refusal.contains(why), "{marked}: {refusal}");
    }
}

#[test]
fn every_name_in_the_examples_can_be_renamed() {
    let (mut editor, mut renamed) = (Editor::new(), 0);
    let paths = fs::read_dir(repo("policies")).unwrap().map(|entry| entry.unwrap().path());
    // The count of unfitted models below does not allow for those in templates.
    let paths = paths.filter(|path| !path.ends_with("smap_msl.adp"));
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "adp")) {
        let text = fs::read_to_string(&path).unwrap();
        let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
        editor.set("p.adp", &text);
        for (at, _) in text.match_indices(is_letter).filter(|(at, _)| !text[..*at].ends_with(is_letter)) {
            let params = json!({ "textDocument": editor.document("p.adp"), "position": position(&text[..at]) });
            let declared = editor.request("textDocument/definition", params.clone()).unwrap();
            if declared["uri"] != params["textDocument"]["uri"] || declared["range"]["start"] != params["position"] {
                continue;
            }
            match editor.rename(&[&text[..at], "|", &text[at..]].concat(), "renamed") {
                Ok(_) => renamed += 1,
                Err(why) => assert!(why.contains("telemetry column"), "{}, byte {at}: {why}", path.display()),
            }
            // Only the text is here, so each model is reported as not fitted.
            let problems = editor.problems();
            let unfitted = text.matches("\nmodel ").chain(text.matches("\ncases ")).count();
            assert_eq!(problems.len(), unfitted, "{}, byte {at}: {problems:?}", path.display());
            editor.set("p.adp", &text);
        }
    }
    assert!(renamed > 100, "{renamed}");
}

#[test]
fn formatting_keeps_the_line_ends_and_leaves_broken_text() {
    let mut editor = Editor::new();
    let mut format = |text: &str| editor.ask_in("p.adp", "formatting", &format!("|{text}"), "").unwrap();
    for end in ["\n", "\r\n"] {
        let (untidy, tidy) =
            (format!("const  A=1{end}const T=5 °C // 🛰"), format!("const A = 1{end}const T = 5 °C // 🛰{end}"));
        assert_eq!(edited(&untidy, &format(&untidy)), tidy);
        assert_eq!(format(&tidy), json!([]));
    }
    assert_eq!(format("const  A = ("), Value::Null);
}

#[test]
fn quick_fixes_mend_the_policy() {
    let mut editor = Editor::new();
    for monitor in
        ["limit l on t { warning > 5|0 }", "limit l on |T { warning > 5 °C }", "rule r { warning when |stuck(t, 3) }"]
    {
        let actions = editor.ask_in("p.adp", "codeAction", &format!("channel t: °C every 1 s\n{monitor}"), "").unwrap();
        assert_eq!((items(&actions).len(), editor.problems().len()), (1, 1), "{monitor}");
        assert_eq!(editor.apply(&actions[0]["edit"]).problems(), [""; 0], "{monitor}");
    }
    assert_eq!(editor.ask("codeAction", "|limit l on bus { warning > 5 }"), json!([]));
}

#[test]
fn bad_requests_and_unfinished_text_get_answers() {
    let mut editor = Editor::new();
    assert_eq!(editor.request("textDocument/unheardOf", json!({})).unwrap_err()["code"], -32601);
    for method in ["$/cancelRequest", "textDocument/didOpen", "textDocument/didChange", "textDocument/didClose"] {
        editor.send(json!({ "method": method, "params": [7] }));
    }
    let methods = ["hover", "definition", "references", "completion", "formatting", "codeAction", "rename"];
    editor.set("p.adp", "// 🛰\nconst a = 1");
    for (line, character) in [(0, 4), (1, i64::MAX), (99, 0), (u32::MAX.into(), 0), (-1_i64, -1)] {
        let at = json!({ "line": line, "character": character });
        for document in [editor.document("p.adp"), editor.document("closed.adp"), json!({ "uri": 7 })] {
            let params = json!({
                "textDocument": document, "position": at, "range": { "start": at, "end": at }, "newName": "b",
            });
            methods.iter().for_each(|method| _ = editor.request(&format!("textDocument/{method}"), params.clone()));
        }
    }
    let text = "}) fn f(a: °C·s) = [b.c[0].d for b in 1e-3 m/s] /* 🛰 */ test \"\\\"\" for x { unit unit";
    for (at, _) in text.char_indices() {
        for marked in [format!("{}|", &text[..at]), format!("|{}", &text[at..])] {
            methods.iter().for_each(|method| _ = editor.ask_in("p.adp", method, &marked, "b"));
        }
    }
}

#[test]
fn the_exit_status_tells_whether_there_was_a_shutdown() {
    for is_orderly in [true, false] {
        let mut editor = Editor::new();
        if is_orderly {
            assert_eq!(editor.set("p.adp", "").request("shutdown", Value::Null), Ok(Value::Null));
            assert_eq!(editor.close("p.adp").request("textDocument/hover", json!({})).unwrap_err()["code"], -32600);
        }
        editor.send(json!({ "method": "exit" }));
        assert_eq!(editor.server.wait().unwrap().success(), is_orderly);
    }
}

#[test]
fn the_textmate_grammar_knows_every_keyword() {
    let read = |name: &str| -> Value {
        serde_json::from_slice(&fs::read(repo(&format!("compiler/lsp/vscode/{name}"))).unwrap()).unwrap()
    };
    let contributes = &read("package.json")["contributes"];
    let grammar = read(string(&contributes["grammars"][0]["path"]));
    assert_eq!(grammar["scopeName"], contributes["grammars"][0]["scopeName"]);
    assert!(read(string(&contributes["languages"][0]["configuration"])).is_object());

    let pest = fs::read_to_string(repo("lang/src/syntax/grammar.pest")).unwrap();
    let keywords = |rules: &str| -> BTreeSet<String> {
        let is_word = |it: &&str| it.len() > 1 && it.bytes().all(|byte| byte.is_ascii_lowercase());
        rules.split('"').filter(is_word).map(str::to_owned).collect()
    };
    let missing = |keywords: BTreeSet<String>, patterns: &[Value]| -> Vec<_> {
        let text =
            patterns.iter().filter_map(|it| it["match"].as_str()).collect::<Vec<_>>().join(" ").replace("\\b", " ");
        keywords.into_iter().filter(|word| !text.split(|c: char| !c.is_alphabetic()).any(|it| it == word)).collect()
    };
    let all = keywords(&pest);
    assert!(all.len() > 70);
    assert_eq!(missing(all, items(&grammar["patterns"])), [""; 0]);

    let rule = |name: &str| pest.split_once(&format!("\n{name} ")).unwrap().1.split('}').next().unwrap();
    let no_units = keywords(&["not_a_unit", "next_declaration", "severity_word"].map(rule).concat());
    assert_eq!(missing(no_units, std::slice::from_ref(&grammar["repository"]["quantity"])), [""; 0]);
}

#[test]
fn the_review_shows_with_its_witness_and_assertions_follow_a_rename() {
    let mut editor = Editor::new();
    let policy = "channel v: V every 1 s\naction |cut() id 1 { cooldown 1 s }\n\
        limit high on v { critical > 5 V persist 2 samples on critical do cut() }\n\
        assert never cut while v > 6 V\nallow W0702 for cut \"r\"\n\
        template spare(x: V) { assert never cut while x > 1 V }\n";
    editor.set("p.adp", &policy.replace('|', ""));
    assert_eq!(
        editor.problems(),
        ["p.adp: assert never cut while v > 6 V", "p.adp: allow W0702 for cut \"r\"", "p.adp: spare"]
    );
    assert!(string(&editor.diagnostics["p.adp"][0]["message"]).contains("\n    expect cut() at 1 s\n"));
    assert_eq!(editor.rename(policy, "trip").unwrap(), policy.replace('|', "").replace("cut", "trip"));
}

#[test]
fn a_slow_review_is_published_unasked_and_only_for_the_last_text() {
    let mut editor = Editor::new();
    let policy = "channel a: V every 1 s\nchannel b: V every 1 s\nrule r { warning when a > b }\n\
        assert never mean(a, 9 samples) > 2 V and max(a, 9 samples) < 1 V\n";
    editor.set("p.adp", policy).receive();
    editor.set("p.adp", &format!("\n{policy}"));
    while editor.diagnostics["p.adp"][0]["range"]["start"]["line"] != 4 {
        editor.receive();
    }
    assert_eq!(editor.problems().len(), 1);
    assert_eq!(editor.diagnostics["p.adp"][0]["code"], "W0710");
}

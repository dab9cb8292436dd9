//! `invar lsp`, spoken to as an editor speaks.

use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::{COUNTER, Folder};

const PEOPLE: &str = "\
open util/ordering[Person] as age
// Anyone at all.
sig Person { likes: set Person }
sig Dog { likes: set Dog }
fact { all p: Person | p not in p.likes and some Dog.likes and some age/first }
";

struct Editor {
    folder: Folder,
    server: Child,
    output: BufReader<ChildStdout>,
    /// The method and the parameters of all that the server sent unasked.
    heard: Vec<(String, Value)>,
    last_id: i32,
}

/// The position of the last `needle` in `text`.
fn position(text: &str, needle: &str) -> Value {
    let before = &text[..text.rfind(needle).unwrap()];
    json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()})
}

fn each<'v>(list: &'v Value, pointer: &str) -> Vec<&'v Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).unwrap())
        .collect()
}

impl Editor {
    fn start() -> Self {
        let folder = Folder::new();
        let mut server = folder
            .command("lsp")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self {
            folder,
            server,
            output,
            heard: Vec::new(),
            last_id: 0,
        };
        let greeting = editor.ask(
            "initialize",
            json!({"capabilities": {"window": {"showDocument": {"support": true}}}}),
        );
        assert_eq!(greeting["capabilities"]["hoverProvider"], true);
        editor.tell("initialized", json!({}));
        editor
    }

    fn with(name: &str, text: &str) -> Self {
        let mut editor = Self::start();
        editor.open(name, text);
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.folder.path(name).display()).replace(' ', "%20")
    }

    fn send(&mut self, message: impl Into<Message>) {
        message
            .into()
            .write(self.server.stdin.as_mut().unwrap())
            .unwrap();
    }

    fn tell(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    fn request(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        self.send(Request::new(self.last_id.into(), method.into(), params));
    }

    fn response(&mut self) -> Response {
        loop {
            match Message::read(&mut self.output)
                .unwrap()
                .expect("the server is running")
            {
                Message::Response(response) => return response,
                Message::Notification(Notification { method, params })
                | Message::Request(Request { method, params, .. }) => {
                    self.heard.push((method, params));
                }
            }
        }
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.request(method, params);
        self.response().response_result.unwrap()
    }

    fn ask_at(&mut self, method: &str, name: &str, position: Value) -> Value {
        let options = json!({"tabSize": 2, "insertSpaces": true});
        let context = json!({"includeDeclaration": true, "triggerKind": 1, "diagnostics": []});
        let range = json!({"start": position, "end": position});
        let params = json!({"textDocument": {"uri": self.uri(name)}, "position": position, "range": range, "context": context, "options": options});
        self.ask(&format!("textDocument/{method}"), params)
    }

    fn ask_about(&mut self, method: &str, name: &str) -> Value {
        self.ask_at(method, name, position("", ""))
    }

    fn open(&mut self, name: &str, text: &str) {
        self.tell("textDocument/didOpen", json!({"textDocument": {"uri": self.uri(name), "languageId": "invar", "version": 1, "text": text}}));
    }

    fn change(&mut self, name: &str, text: &str) {
        self.tell("textDocument/didChange", json!({"textDocument": {"uri": self.uri(name), "version": 2}, "contentChanges": [{"text": text}]}));
    }

    fn diagnostics(&mut self, name: &str) -> Value {
        self.ask_about("codeLens", name);
        let is_about_it = |(method, params): &&(String, Value)| {
            method == "textDocument/publishDiagnostics" && params["uri"] == self.uri(name)
        };
        self.heard.iter().rfind(is_about_it).unwrap().1["diagnostics"].clone()
    }

    /// What is offered at the `§` of `text`.
    fn completions(&mut self, name: &str, text: &str) -> Vec<String> {
        self.change(name, &text.replace('§', ""));
        let items = self.ask_at("completion", name, position(text, "§"));
        each(&items, "/label")
            .into_iter()
            .map(|label| label.as_str().unwrap().to_owned())
            .collect()
    }

    fn quit(mut self) {
        self.ask("shutdown", Value::Null);
        self.tell("exit", Value::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn diagnostics_follow_the_unsaved_text() {
    let text = "sig Person {}\r\nfact { /* é😀 */ some Persn }\r\n";
    let mut editor = Editor::with("my model.als", text);
    let diagnostics = editor.diagnostics("my model.als");
    assert_eq!(
        each(&diagnostics, "/message"),
        ["cannot find `Persn`\ndid you mean `Person`?"]
    );
    assert_eq!(diagnostics[0]["range"]["start"], position(text, "Persn"));
    editor.change("my model.als", &text.replace("Persn", "Person"));
    assert_eq!(editor.diagnostics("my model.als"), json!([]));
    editor.quit();
}

#[test]
fn a_file_sees_the_edits_to_its_modules() {
    let mut editor = Editor::with("main.spec", "\nopen rules\nrun { N = 3 }");
    assert_eq!(
        each(&editor.diagnostics("main.spec"), "/message"),
        ["cannot find the module `rules`"]
    );
    editor.open("rules.spec", "const N = 3");
    assert_eq!(editor.diagnostics("main.spec"), json!([]));
    let uses = editor.ask_at("references", "rules.spec", position("const N", "N"));
    assert_eq!(
        each(&uses, "/uri"),
        [&editor.uri("main.spec"), &editor.uri("rules.spec")]
    );
    editor.change("rules.spec", "const N = M");
    let diagnostics = editor.diagnostics("main.spec");
    assert_eq!(diagnostics[0]["range"]["start"]["line"], 1);
    assert_eq!(
        diagnostics[0]["relatedInformation"][0]["location"]["uri"],
        editor.uri("rules.spec")
    );
    editor.quit();
}

#[test]
fn navigation_follows_overloading() {
    let mut editor = Editor::with("a.als", PEOPLE);
    let mut hover = |needle| {
        editor.ask_at("hover", "a.als", position(PEOPLE, needle))["contents"]["value"].clone()
    };
    assert_eq!(
        hover("Person |"),
        "```invar\nsig Person\n```\nAnyone at all."
    );
    assert_eq!(
        hover("likes and some age"),
        "```invar\nfield likes: Dog -> Dog\n```"
    );
    assert_eq!(hover("p.likes"), "```invar\np: Person\n```");
    let definition = editor.ask_at(
        "definition",
        "a.als",
        position(PEOPLE, "likes and some Dog"),
    );
    assert_eq!(
        each(&definition, "/range/start"),
        [&position(PEOPLE, "likes: set Person")]
    );
    let uses = editor.ask_at("references", "a.als", position(PEOPLE, "likes: set Dog"));
    assert_eq!(
        each(&uses, "/range/start"),
        [
            &position(PEOPLE, "likes: set Dog"),
            &position(PEOPLE, "likes and some age")
        ]
    );

    let library = editor.ask_at("definition", "a.als", position(PEOPLE, "first"));
    let text = std::fs::read_to_string(
        library[0]["uri"]
            .as_str()
            .unwrap()
            .trim_start_matches("file://"),
    )
    .unwrap();
    assert_eq!(library[0]["range"]["start"], position(&text, "first:"));
    assert_eq!(
        editor.ask_at("hover", "a.als", json!({"line": 99, "character": 99})),
        Value::Null
    );
    editor.quit();
}

#[test]
fn completion_offers_what_is_in_scope() {
    let mut editor = Editor::with("a.als", PEOPLE);
    let mut offers = |tail: &str, names: [&str; 3]| {
        let labels = editor.completions("a.als", &format!("{PEOPLE}{tail}"));
        names.map(|name| labels.iter().any(|label| label == name))
    };
    assert_eq!(
        offers("fact { all dog: Dog | some § }", ["dog", "Person", "p"]),
        [true, true, false]
    );
    assert_eq!(
        offers(
            "fact { all dog: Dog | some dog.§ }",
            ["likes", "next", "always"]
        ),
        [true, true, false]
    );
    assert_eq!(
        offers("fact { some age/§ }", ["last", "Ord", "Dog"]),
        [true, false, false]
    );
    assert_eq!(
        offers("open util/§", ["util/graph", "std/matrix", "Dog"]),
        [true, true, false]
    );
    editor.quit();
}

#[test]
fn outline_and_formatting() {
    let mut editor = Editor::with("a.spec", COUNTER);
    let outline = editor.ask_about("documentSymbol", "a.spec");
    assert_eq!(
        each(&outline, "/name"),
        ["TOP", "n", "init", "up", "Top", "Low", "Bounded"]
    );
    editor.change("a.spec", "sig A{f:A}");
    assert_eq!(
        each(
            &editor.ask_about("documentSymbol", "a.spec"),
            "/children/0/name"
        ),
        ["f"]
    );
    assert_eq!(
        each(&editor.ask_about("formatting", "a.spec"), "/newText"),
        ["sig A { f: A }\n"]
    );
    editor.change("a.spec", "sig A {");
    assert_eq!(editor.ask_about("formatting", "a.spec"), Value::Null);
    editor.quit();
}

#[test]
fn a_command_runs_from_its_lens() {
    let mut editor = Editor::with("a.spec", COUNTER);
    let lenses = editor.ask_about("codeLens", "a.spec");
    assert_eq!(
        each(&lenses, "/command/title"),
        ["Run Top", "Run Low", "Run Bounded"]
    );
    assert_eq!(
        editor.ask_at("codeAction", "a.spec", position(COUNTER, "Low")),
        json!([lenses[1]["command"]])
    );
    let answer = editor.ask("workspace/executeCommand", lenses[1]["command"].clone());
    assert_eq!(
        (&answer["outcome"], &answer["as_hoped"]),
        (&json!("found"), &json!(false))
    );
    assert!(
        editor
            .heard
            .iter()
            .any(|(method, _)| method == "window/showDocument")
    );
    assert_eq!(editor.diagnostics("a.spec")[0]["range"], lenses[1]["range"]);
    editor.quit();
}

#[test]
fn a_long_command_can_be_cancelled() {
    let text = "var x: bits[64]\ninit { x = 1 }\ntrans mix { x' = x * 6364136223846793005 + 1 }\nreach { x = 0 }";
    let mut editor = Editor::with("a.spec", text);
    editor.request(
        "workspace/executeCommand",
        json!({"command": "invar.check", "arguments": [editor.uri("a.spec"), "0"]}),
    );
    editor.tell("$/cancelRequest", json!({"id": editor.last_id}));
    assert_eq!(
        editor.response().response_result.unwrap()["outcome"],
        "unknown"
    );
    editor.quit();
}

#[test]
fn bad_requests_get_errors() {
    let mut editor = Editor::with("a.spec", COUNTER);
    let absent = json!({"command": "invar.check", "arguments": [editor.uri("a.spec"), "Absent"]});
    for (method, params) in [
        ("nonsense", json!({})),
        ("textDocument/hover", json!(3)),
        ("workspace/executeCommand", absent),
    ] {
        editor.request(method, params);
        assert!(editor.response().response_result.is_err());
    }
    assert_eq!(editor.ask_about("hover", "unopened.spec"), Value::Null);
    editor.quit();
}

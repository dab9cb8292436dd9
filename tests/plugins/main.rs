//! Plugins as users meet them: compiled by `cc`, found, run, and misbehaving.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde::Deserialize;
use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const MARBLES: &str = "
    var m: 1..100
    init { m = 1 }
    trans add    { m < 100 and m' = m + 1 }
    trans double { m <= 50 and m' = 2 * m }
    reach Before { m = 100 } for 2 moves expect 0
    reach Fifteen { m = 15 } for 7 moves
    reach After { m = 100 } for 3 moves expect 0";

/// A folder with a model in it, which is also the user's home.
struct Home(tempfile::TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::write(home.path("marbles.spec"), MARBLES).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn compile(&self, source: &str, library: &str, flags: &[&str]) {
        let library = self.path(library);
        fs::create_dir_all(library.parent().unwrap()).unwrap();
        let mut cc = Command::new("cc");
        cc.current_dir(ROOT).args([
            "-shared",
            "-fPIC",
            "-Wall",
            "-Werror",
            "-Wno-unused-function",
            "-Ibackends/api/include",
            source,
        ]);
        assert!(
            cc.args(flags)
                .arg("-o")
                .arg(library)
                .status()
                .unwrap()
                .success()
        );
    }

    fn with_bfs(self, library: &str) -> Self {
        self.compile("backends/api/examples/bfs.c", library, &[]);
        self
    }

    fn with_faulty(self, library: &str, flags: &[&str]) -> Self {
        self.compile("tests/plugins/faulty.c", library, flags);
        self
    }

    fn command_of(&self, program: &Path, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path());
        command
            .env("HOME", self.0.path())
            .env("FAULTY_TRACE", self.path("trace"))
            .env_remove("XDG_DATA_HOME")
            .env_remove("INVAR_PLUGIN_PATH");
        command
    }

    fn command(&self, arguments: &str) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_invar").as_ref(), arguments)
    }

    fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Whether the last process that loaded the faulty plugin is still running.
    fn holds_a_plugin(&self) -> bool {
        let process = fs::read_to_string(self.path("trace")).unwrap();
        fs::read_to_string(format!("/proc/{process}/status"))
            .is_ok_and(|status| !status.contains("zombie"))
    }
}

fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {output:?}"))
}

fn outcomes(output: &Output) -> Vec<Value> {
    json(output)["commands"]
        .as_array()
        .unwrap()
        .iter()
        .map(|command| command["outcome"].clone())
        .collect()
}

#[track_caller]
fn assert_says(output: &Output, status: i32, phrases: &[&str]) {
    let text = String::from_utf8_lossy_owned([&output.stdout[..], &output.stderr].concat());
    assert_eq!(output.status.code(), Some(status), "{text}");
    phrases
        .iter()
        .for_each(|phrase| assert!(text.contains(phrase), "no `{phrase}` in {text}"));
}

/// Builds the plugin as a user would. Only Cargo knows where it puts the file.
fn bdd_library() -> PathBuf {
    let built = Command::new(env!("CARGO"))
        .args([
            "build",
            "--locked",
            "-p",
            "invar-bdd",
            "--message-format=json",
        ])
        .current_dir(ROOT)
        .output()
        .unwrap();
    assert_says(&built, 0, &[]);
    serde_json::Deserializer::from_slice(&built.stdout)
        .into_iter::<Value>()
        .map(Result::unwrap)
        .filter(|message| message["target"]["name"] == "invar_bdd")
        .flat_map(|message| Vec::<PathBuf>::deserialize(&message["filenames"]).unwrap())
        .find(|file| file.extension() == Some(DLL_EXTENSION.as_ref()))
        .expect("the plugin is a shared library")
}

#[test]
fn the_c_plugin_answers_a_model_and_takes_an_option() {
    let home = Home::new().with_bfs("libbfs.so");
    let output = home.run("check marbles.spec --plugin libbfs.so -b bfs --json");
    assert_eq!(outcomes(&output), ["none", "found", "none"]);
    assert_eq!(json(&output)["commands"][1]["moves"], 6);
    assert_says(
        &home.run("check marbles.spec Before --plugin libbfs.so -b bfs"),
        0,
        &["bfs"],
    );
    assert_says(
        &home.run("check marbles.spec Fifteen --plugin libbfs.so -b bfs --backend-option visits=2"),
        3,
        &["too many visits"],
    );
    assert_says(
        &home.run("check marbles.spec --plugin libbfs.so -b bfs --backend-option vists=2"),
        2,
        &["`vists`", "visits"],
    );
    assert_says(
        &home.run("explore marbles.spec --plugin libbfs.so -b bfs"),
        3,
        &["bfs", "-b explicit"],
    );
}

#[test]
fn the_conformance_suite_passes_sound_plugins_and_fails_a_false_one() {
    let home = Home::new()
        .with_bfs("libbfs.so")
        .with_faulty("libfaulty.so", &[]);
    fs::copy(bdd_library(), home.path("libbdd.so")).unwrap();
    assert_says(
        &home.run("backends test bdd --plugin libbdd.so"),
        0,
        &["0 declined, 0 failed"],
    );
    assert_says(
        &home.run("backends test bfs --plugin libbfs.so"),
        0,
        &["0 declined, 0 failed"],
    );
    let failing = home.run("backends test faulty --plugin libfaulty.so --backend-option fault=lie");
    assert_says(
        &failing,
        1,
        &[
            "it answered none, and there is a witness",
            "its length of 0 is not allowed",
        ],
    );
}

#[test]
fn plugins_are_found_in_each_place_and_listed_with_it() {
    let home = Home::new()
        .with_faulty("libnamed.so", &["-DNAME=\"named\""])
        .with_faulty("listed/liba.so", &["-DNAME=\"listed\""])
        .with_faulty(".local/share/invar/plugins/liba.so", &["-DNAME=\"users\""])
        .with_faulty("lib/invar/plugins/liba.so", &["-DNAME=\"installed\""]);
    fs::create_dir(home.path("bin")).unwrap();
    fs::hard_link(env!("CARGO_BIN_EXE_invar"), home.path("bin/invar")).unwrap();
    let mut listing = home.command_of(
        &home.path("bin/invar"),
        "backends --json --plugin libnamed.so --plugin ./libnamed.so",
    );
    let listing = json(
        &listing
            .env("INVAR_PLUGIN_PATH", home.path("listed"))
            .output()
            .unwrap(),
    );
    for (name, origin) in [
        ("named", "--plugin"),
        ("listed", "INVAR_PLUGIN_PATH"),
        ("users", "user's"),
        ("installed", "installation's"),
    ] {
        let entry = listing["backends"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["name"] == name)
            .unwrap();
        assert!(
            entry["origin"].as_str().unwrap().contains(origin),
            "{entry}"
        );
        assert_eq!(entry["abilities"], serde_json::json!(["reach"]));
    }
}

#[test]
fn a_models_folder_loads_nothing() {
    let home = Home::new()
        .with_faulty("libfaulty.so", &[])
        .with_faulty("plugins/libfaulty.so", &[])
        .with_faulty("invar/plugins/libfaulty.so", &[]);
    let mut check = home.command("check marbles.spec -b faulty");
    let output = check
        .env("INVAR_PLUGIN_PATH", ":")
        .env("XDG_DATA_HOME", ".")
        .output()
        .unwrap();
    assert_says(&output, 2, &["no back end `faulty`"]);
    assert!(!home.path("trace").exists());
}

#[test]
fn a_library_that_cannot_be_used_gets_a_clear_error() {
    let home = Home::new()
        .with_faulty("nosymbol.so", &["-DNO_SYMBOL"])
        .with_faulty("future.so", &["-DVERSION=99"])
        .with_faulty("sat.so", &["-DNAME=\"sat\""])
        .with_faulty("spaced.so", &["-DNAME=\"a b\""])
        .with_faulty("crash.so", &["-DCRASH_ON_LOAD"])
        .with_bfs("one.so")
        .with_bfs("two.so");
    for (library, phrase) in [
        ("missing.so", "cannot be read"),
        ("marbles.spec", "not a shared library"),
        ("nosymbol.so", "`invar_plugin`"),
        ("future.so", "ABI version 99"),
        ("sat.so", "`sat` is taken"),
        ("two.so", "`bfs` is taken"),
        ("spaced.so", "its name \"a b\""),
        ("crash.so", "SIGSEGV"),
    ] {
        assert_says(
            &home.run(&format!(
                "check marbles.spec --plugin one.so --plugin {library}"
            )),
            2,
            &[library, phrase],
        );
    }
}

#[test]
fn a_broken_library_in_a_folder_is_only_a_warning() {
    let home = Home::new().with_bfs(".local/share/invar/plugins/libbfs.so");
    fs::write(home.path(".local/share/invar/plugins/junk.so"), "junk").unwrap();
    assert_says(
        &home.run("check marbles.spec -b bfs"),
        0,
        &["junk.so", "not a shared library"],
    );
}

#[test]
fn a_fault_costs_only_its_own_command() {
    let home = Home::new().with_faulty("libfaulty.so", &[]);
    for (fault, phrase) in [
        ("crash", "SIGSEGV"),
        ("exit", "exited"),
        ("silence", "without an answer"),
        ("garble", "answer is malformed"),
        ("empty", "has no value for"),
        ("leap", "no step leads"),
        ("stranger", "state 12345"),
        ("lie", "replay"),
        ("hang --timeout 2s", "ignored cancellation"),
        ("hoard --memory 300M", "memory"),
    ] {
        let output = home.run(&format!("check marbles.spec --json --threads 1 --plugin libfaulty.so -b faulty --backend-option fault={fault}"));
        assert_eq!(outcomes(&output), ["none", "unknown", "none"], "{fault}");
        assert_eq!(json(&output)["commands"][0]["backend"], "faulty");
        let report = json(&output).to_string();
        assert!(
            report.contains(phrase) && !output.status.success(),
            "{fault}: {report}"
        );
        assert!(
            fault.starts_with("hoard")
                || json(&output)["diagnostics"].to_string().contains("faulty"),
            "{fault}: {report}"
        );
        assert!(!home.holds_a_plugin(), "{fault}");
    }
}

#[test]
fn a_plugin_ends_when_invar_is_killed() {
    let home = Home::new().with_faulty("libfaulty.so", &[]);
    let mut command = home.command(
        "check marbles.spec Fifteen --plugin libfaulty.so -b faulty --backend-option fault=hang",
    );
    let mut invar = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut noise = invar.stderr.take().unwrap();
    std::io::Read::read_exact(&mut noise, &mut [0; 5]).unwrap();
    invar.kill().unwrap();
    invar.wait().unwrap();
    // The plugin holds the other end of this pipe for as long as it lives.
    assert!(
        std::io::read_to_string(noise)
            .unwrap()
            .contains("on standard output")
    );
}

#[test]
fn auto_uses_the_bdd_plugin_when_it_is_installed() {
    let home = Home::new();
    let model =
        "type Lamp = 1..70  var lit: set Lamp  init { no lit }  trans light[l: Lamp] { l in lit' }";
    fs::write(home.path("lamps.spec"), model).unwrap();
    let output = home
        .command("explore lamps.spec --json")
        .env("INVAR_PLUGIN_PATH", bdd_library())
        .output()
        .unwrap();
    assert_says(&output, 0, &[&(1u128 << 70).to_string(), "bdd"]);
}

#[test]
fn a_timeout_holds_while_a_plugin_is_loaded() {
    let home = Home::new().with_faulty("libfaulty.so", &["-DHANG_ON_LOAD"]);
    let output = home.run("check marbles.spec --plugin libfaulty.so --timeout 300ms");
    assert_says(&output, 3, &["the time ran out"]);
}

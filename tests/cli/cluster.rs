//! The explicit workloads on threads and on processes, and runs that lose a process.

#[path = "../../benches/peers/workloads.rs"]
mod workloads;

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use crate::{COUNTER, Folder, Ran};
use workloads::{WORKLOADS, Workload};

/// The first command is quick, and the second has 2^60 states to visit.
const ENDLESS: &str = "\
var lit: set 0..59
init { no lit }
trans light[i: 0..59] { i in lit' }
reach Some { some lit }
reach Never { #lit = 60 }
";

/// A tree of wide states, which fills memory with little work.
const BULKY: &str = "\
var path: bits[60]
var ballast: set 0..19999
init { path = 1 and no ballast }
trans left { path' = 2 * path and 0 not in ballast' }
trans right { path' = 2 * path + 1 }
reach Never { path = 0 }
";

#[test]
fn small_workloads_have_their_exact_figures_however_they_are_shared() {
    check_figures(&WORKLOADS[..2]);
}

#[test]
#[cfg_attr(debug_assertions, ignore = "takes minutes without --release")]
fn large_workloads_have_their_exact_figures_however_they_are_shared() {
    check_figures(&WORKLOADS[2..]);
}

fn check_figures(workloads: &[Workload]) {
    for workload in workloads {
        let mut deadlocks = Vec::new();
        for sharing in [
            "-b explicit --threads 2",
            "-b cluster --processes 1",
            "-b cluster --processes 2",
            "-b cluster --processes 4",
        ] {
            let mut command = Folder::new().command(&format!("explore --json {sharing}"));
            let output = command
                .args(workload.arguments)
                .current_dir(env!("CARGO_MANIFEST_DIR"))
                .output();
            let census = Ran::from(output.unwrap()).exits(0).json();
            assert_eq!(
                [&census["states"], &census["depth"]],
                [workload.states, workload.depth],
                "{} {sharing}",
                workload.name
            );
            deadlocks.push(census["deadlocks"].clone());
        }
        assert!(
            deadlocks.iter().all(|count| *count == deadlocks[0]),
            "{}: {deadlocks:?}",
            workload.name
        );
    }
}

#[test]
fn a_shortest_path_is_rebuilt_across_processes() {
    let model = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/benches/models/philosophers.spec"
    );
    let folder = Folder::with(
        "a.spec",
        std::fs::read_to_string(model).unwrap()
            + "check Live { always not deadlock }\ncheck Held { always Eating not in phase[0] & phase[1] }",
    );
    let json = folder
        .run("check a.spec --set N=7 --json -b cluster --processes 3")
        .exits(1)
        .json();
    let (live, held) = (&json["commands"][0], &json["commands"][1]);
    assert_eq!(
        [&live["outcome"], &live["backend"], &held["outcome"]],
        ["found", "cluster", "none"]
    );
    assert!(live["moves"] == 7 && held["complete"] == true, "{json}");
}

/// A folder with a hosts file for two processes on loopback.
fn two_hosts(model: &str) -> Folder {
    let (folder, listeners) = (
        Folder::with("a.spec", model),
        [0; 2].map(|_| TcpListener::bind("127.0.0.1:0").unwrap()),
    );
    let [first, second] = listeners.map(|listener| listener.local_addr().unwrap());
    folder.write(
        "hosts",
        format!("\u{feff}# Two processes\r\n{first}\r\n\r\n{second} # the last"),
    );
    folder
}

fn start(folder: &Folder, arguments: &str, process: u32) -> Child {
    let mut command = folder.command(&format!(
        "{arguments} -b cluster --hosts hosts --process {process} --backend-option patience=30"
    ));
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

#[test]
fn every_process_of_a_hosts_file_gives_the_answers() {
    let folder = two_hosts(COUNTER);
    for child in [1, 0].map(|process| start(&folder, "check a.spec --json", process)) {
        let json = finish(child).exits(1).json();
        assert!(
            json["commands"][0]["moves"] == 2 && json["commands"][2]["outcome"] == "none",
            "{json}"
        );
    }
}

#[test]
fn processes_with_different_models_do_not_start() {
    let folder = two_hosts(COUNTER);
    for child in [
        start(&folder, "explore a.spec", 0),
        start(&folder, "explore a.spec --set TOP=4", 1),
    ] {
        finish(child).exits(3).says("has a different problem");
    }
}

#[test]
fn a_killed_process_leaves_the_other_with_unknown() {
    let folder = two_hosts(ENDLESS);
    let [survivor, mut victim] =
        [0, 1].map(|process| start(&folder, "check a.spec --memory 1G", process));
    let mut lines = BufReader::new(victim.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Some")));
    std::thread::sleep(std::time::Duration::from_millis(300));
    victim.kill().unwrap();
    victim.wait().unwrap();
    finish(survivor).exits(3).says("process 1 (127.0.0.1:");
}

#[test]
fn an_absent_process_and_a_full_one_give_unknown() {
    let folder = two_hosts(BULKY);
    folder
        .run("explore a.spec --hosts hosts --process 0 --backend-option patience=1")
        .exits(3)
        .says("did not join within 1 s");
    let json = folder
        .run("check a.spec Never --symmetry off --json --processes 2 --memory 100M")
        .exits(3)
        .json();
    assert_eq!(json["commands"][0]["reason"], "memory");
}

#[test]
fn a_bad_hosts_file_is_a_fault_of_the_call() {
    let folder = two_hosts(COUNTER);
    folder
        .run("explore a.spec --hosts hosts --process 2")
        .exits(2)
        .says("there is no process 2");
    folder
        .run("explore a.spec --hosts absent --process 0")
        .exits(2)
        .says("cannot read the hosts file absent");
    folder.write("hosts", "127.0.0.1:7400\nnode2\n");
    folder
        .run("explore a.spec --hosts hosts --process 0")
        .exits(2)
        .says("hosts:2: `node2` is not a host and a port");
}

//! The explicit workloads and their exact figures. The tests use them too.

pub struct Workload {
    pub name: &'static str,
    /// The model's path in the repository, and then its settings.
    pub arguments: &'static [&'static str],
    pub states: u64,
    pub depth: u64,
}

const fn workload(
    name: &'static str,
    arguments: &'static [&'static str],
    states: u64,
    depth: u64,
) -> Workload {
    Workload {
        name,
        arguments,
        states,
        depth,
    }
}

pub const WORKLOADS: [Workload; 7] = [
    workload("tictactoe", &["benches/models/tictactoe.spec"], 5_478, 9),
    workload(
        "slide3x3",
        &["benches/models/slide.spec", "--set=ROWS=3", "--set=COLS=3"],
        181_440,
        31,
    ),
    workload("slide2x5", &["benches/models/slide.spec"], 1_814_400, 55),
    workload("connect4", &["benches/models/connect4.spec"], 3_945_711, 20),
    workload("sokoban", &["benches/models/sokoban.spec"], 3_022_160, 82),
    workload("twophase", &["benches/models/twophase.spec"], 1_745_408, 25),
    workload(
        "philosophers",
        &["benches/models/philosophers.spec"],
        4_782_968,
        39,
    ),
];

use invar_backend::Settings;
use invar_backend::conformance::{self, Grade};

#[test]
fn passes_the_whole_conformance_suite() {
    let mut faults = Vec::new();
    conformance::run(&invar_bdd::Diagrams, &Settings::default(), |name, grade| {
        faults.extend((*grade != Grade::Passed).then(|| format!("{name}: {grade:?}")));
    });
    assert!(faults.is_empty(), "{faults:#?}");
}

use invar_backend::Settings;
use invar_backend::conformance::{self, Grade};

fn assert_conforms(settings: &Settings) {
    let mut faults = Vec::new();
    conformance::run(&invar_bdd::Diagrams, settings, |name, grade| {
        faults.extend((*grade != Grade::Passed).then(|| format!("{name}: {grade:?}")));
    });
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn conforms_with_local_parts() {
    assert_conforms(&Settings::default());
}

#[test]
fn conforms_with_conjunctive_relations() {
    assert_conforms(&Settings {
        options: [("cluster".into(), "0".into())].into(),
        ..Settings::default()
    });
}

use invar_backend::conformance::{self, Grade};
use invar_backend::{Backend, Context, Outcome, Settings};
use invar_z3::Z3;

fn assert_conforms(numbers: &str) {
    let settings = Settings {
        options: [("numbers".into(), numbers.into())].into(),
        ..Settings::default()
    };
    let mut faults = Vec::new();
    conformance::run(&Z3, &settings, |name, grade| {
        faults.extend((*grade != Grade::Passed).then(|| format!("{name}: {grade:?}")))
    });
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn conforms_on_words() {
    assert_conforms("words");
}

#[test]
fn conforms_in_unary() {
    assert_conforms("unary");
}

#[test]
fn conforms_on_integers() {
    assert_conforms("integers");
}

#[test]
fn a_script_is_satisfiable_just_if_its_problem_has_a_witness() {
    let (settings, cancel) = Default::default();
    let mut scripts = 0;
    for case in conformance::cases() {
        let is_plain = case.problem.query.projection.is_none() && !case.name.contains("cancelled");
        let Some(script) = invar_z3::smtlib(&case.problem).ok().filter(|_| is_plain) else {
            continue;
        };
        let reader = z3::Solver::new();
        reader.load_smtlib2(script).expect("Z3 reads the script");
        let found = matches!(
            Z3.solve(&case.problem, &Context::new(&settings, &cancel))
                .outcome,
            Outcome::Found(_)
        );
        assert_eq!(
            reader.check(),
            if found {
                z3::SatResult::Sat
            } else {
                z3::SatResult::Unsat
            },
            "{}",
            case.name
        );
        scripts += 1;
    }
    assert!(scripts > 50, "only {scripts} scripts");
}

//! `invar fmt`.

use crate::Folder;

const MESSY: &str = "sig A {}\nsig  B{f:set A} // kept\n";
const TIDY: &str = "sig A {}\nsig B { f: set A } // kept\n";

#[test]
fn check_only_reports_and_formatting_rewrites() {
    let folder = Folder::with("a.als", MESSY);
    folder
        .run("fmt --check a.als")
        .exits(1)
        .says("a.als:2: not formatted");
    assert_eq!(folder.read("a.als"), MESSY);
    folder.run("fmt a.als").exits(0);
    assert_eq!(folder.read("a.als"), TIDY);
    folder.run("fmt --check a.als").exits(0);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn a_faulty_file_is_left_alone_and_does_not_stop_the_others() {
    let folder = Folder::with("bad.spec", "sig  A {");
    folder.write("good.spec", MESSY);
    folder
        .run("fmt bad.spec missing.spec good.spec")
        .exits(2)
        .says("is still open")
        .says("cannot read `missing.spec`");
    assert_eq!(folder.read("bad.spec"), "sig  A {");
    assert_eq!(folder.read("good.spec"), TIDY);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link() {
    let folder = Folder::with("a.spec", MESSY);
    std::os::unix::fs::symlink("a.spec", folder.path("link.spec")).unwrap();
    folder.run("fmt link.spec").exits(0);
    assert!(folder.path("link.spec").is_symlink());
    assert_eq!(folder.read("a.spec"), TIDY);
}

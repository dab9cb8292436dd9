//! The parser and the formatter, on small texts and on every model within reach.

use std::path::{Path, PathBuf};

use invar_grammar::ast::{Expr, ExprKind, ItemKind, Module, ScopeEnd, Target};
use invar_grammar::{Dialect, FileId, MAX_DEPTH, format, parse, parse_expression};

use Dialect::{Alloy, Spec};

/// The tree in prefix form, with operators as the syntax tree names them.
fn shape(expr: &Expr) -> String {
    let node = |head: String, parts: Vec<&Expr>| {
        format!(
            "({head}{})",
            parts
                .iter()
                .map(|part| format!(" {}", shape(part)))
                .collect::<String>()
        )
    };
    match &expr.kind {
        ExprKind::Number(number) => number.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Name(name) => name.text.clone(),
        ExprKind::At(name) => format!("@{}", name.text),
        ExprKind::Blank => "Blank".into(),
        ExprKind::Unary(op, a) => node(format!("{op:?}"), vec![a]),
        ExprKind::Binary(op, a, b) => node(format!("{op:?}"), vec![a, b]),
        ExprKind::Arrow(a, from, to, b) => node(format!("{from:?}->{to:?}"), vec![a, b]),
        ExprKind::Apply(target, args) => {
            node(format!("Apply {}", shape(target)), args.iter().collect())
        }
        ExprKind::IfElse(a, b, c) => node("If".into(), vec![a, b, c]),
        ExprKind::Let(bindings, body) => node(
            "Let".into(),
            bindings
                .iter()
                .map(|it| &it.value)
                .chain([&**body])
                .collect(),
        ),
        ExprKind::Quantified(quantifier, decls, body) => node(
            format!("{quantifier:?}:"),
            decls.iter().map(|it| &it.bound).chain([&**body]).collect(),
        ),
        ExprKind::Comprehension(decls, body) => node(
            "Such".into(),
            decls.iter().map(|it| &it.bound).chain([&**body]).collect(),
        ),
        ExprKind::Block(parts) => node("Block".into(), parts.iter().collect()),
        ExprKind::Set(parts) => node("Members".into(), parts.iter().collect()),
        ExprKind::List(parts) => node("List".into(), parts.iter().collect()),
        ExprKind::BoundedSeq(a, b) => node("BoundedSeq".into(), vec![a, b]),
        ExprKind::Force(a, b) => node("Force".into(), vec![a, b]),
        ExprKind::Within(a, b) => node("Within".into(), vec![a, b]),
        ExprKind::Enabled(name, args) => node(
            format!("Enabled {}", name.text),
            args.iter().flatten().collect(),
        ),
        ExprKind::Taken(name, args) => node(
            format!("Taken {}", name.text),
            args.iter().flatten().collect(),
        ),
    }
}

fn module(text: &str, dialect: Dialect) -> Module {
    let parsed = parse(text, FileId(0), dialect);
    assert_eq!(parsed.errors, [], "{text}");
    parsed.module
}

/// Each line of `cases` is an expression, `==>` and its shape, as read after the paragraphs in `before`.
fn check_shapes(dialect: Dialect, before: &str, cases: &str) {
    for (text, expected) in cases.lines().filter_map(|line| line.split_once("==>")) {
        let module = module(
            &format!("{before}\nlet it = {}", text.replace('⏎', "\n")),
            dialect,
        );
        let Some(ItemKind::Macro(it)) = module.items.last().map(|item| &item.kind) else {
            panic!("{text}")
        };
        assert_eq!(shape(&it.body), expected.trim(), "{text}");
    }
}

/// Each error as `line: message`.
fn errors(text: &str, dialect: Dialect) -> Vec<String> {
    let line = |offset: u32| text[..offset as usize].matches('\n').count() + 1;
    parse(text, FileId(0), dialect)
        .errors
        .iter()
        .map(|error| format!("{}: {}", line(error.span.start), error.message))
        .collect()
}

#[test]
fn alloy_precedence_holds_in_both_dialects() {
    let cases = "
        a or b iff c => d and e until f ==> (Or a (Iff b (Implies c (And d (Until e f)))))
        a => b => c else d              ==> (Implies a (If b c d))
        a => b => c else d else e       ==> (If a (If b c d) e)
        a => b else c => d else e       ==> (If a b (If c d e))
        a and all x: A | b or c         ==> (And a (All: A (Or b c)))
        all x: A | a ; b ; c            ==> (Then (All: A a) (Then b c))
        all x: A { a } and b            ==> (And (All: A (Block a)) b)
        let x = a, y = b | c            ==> (Let a b c)
        not a in b                      ==> (Not (In a b))
        a not in b and a ! = b          ==> (And (NotIn a b) (NotEqual a b))
        a !< b or a =< b                ==> (Or (NotLess a b) (LessEqual a b))
        always a until after b          ==> (Until (Always a) (After b))
        no a + b                        ==> (No (Plus a b))
        #a + #b & c                     ==> (Plus (Count a) (Count (Intersect b c)))
        a - 1 << 2 fun/add 3 fun/mul 4  ==> (ShiftLeft (Minus a 1) (Add 2 (Multiply 3 4)))
        a ++ b & c -> d <: e :> f       ==> (Override a (Intersect b (Set->Set c (DomainRestrict d (RangeRestrict e f)))))
        a one -> lone b -> some c       ==> (One->Lone a (Set->Some b c))
        a.b[c].d                        ==> (Join (Apply (Join a b) c) d)
        a.*~b::c                        ==> (Join (Join a (ReflexiveClosure (Transpose b))) c)
        a.b' = c’’                      ==> (Equal (Join a (Prime b)) (Prime (Prime c)))
        *r'                             ==> (Prime (ReflexiveClosure r))
        *(r')                           ==> (ReflexiveClosure (Prime r))
        -3.f = 0x1F                     ==> (Equal (Join -3 f) 31)
        sum[a] + a.int + sum a          ==> (Plus (Plus (Sum a) (Sum a)) (Sum a))
        sum x: A | x                    ==> (Sum: A x)
        some x: one A, y: B | x         ==> (Some: (One A) B x)
        { x, y: A | @f }                ==> (Such A @f)
        { some a  one b  (c) }          ==> (Block (Some a) (One b) c)
        disj[seq/Int, this/A, fun/max]  ==> (Apply disj seq/Int this/A fun/max)
        s\" = café                      ==> (Equal s\" café)";
    check_shapes(Alloy, "", cases);
    check_shapes(Spec, "", cases);
}

#[test]
fn alloy_files_know_no_new_syntax() {
    check_shapes(
        Alloy,
        "",
        "{ a *b }              ==> (Block a (ReflexiveClosure b))
         a / b                 ==> a/b
         { can always p }      ==> (Block can (Always p))
         { enabled x }         ==> (Block enabled x)",
    );
}

#[test]
fn spec_additions() {
    check_shapes(
        Spec,
        "open rules as r",
        "a + b * -c % 2                ==> (Plus a (Remainder (Multiply b (Negate c)) 2))
         { a ⏎ *b }                    ==> (Block a (ReflexiveClosure b))
         x.a/b.c + r/f                 ==> (Plus (Divide (Join x a) (Join b c)) r/f)
         0..N-1 -> one 1..2*N          ==> (Set->One (Range 0 (Minus N 1)) (Range 1 (Multiply 2 N)))
         x in S & a.b+1..#c            ==> (In x (Intersect S (Range (Plus (Join a b) 1) (Count c))))
         seq[3] 0..1                   ==> (BoundedSeq 3 (Range 0 1))
         {a, b} = [[1, _], []]         ==> (Equal (Members a b) (List (List 1 Blank) (List)))
         always can eventually a and b ==> (And (Always (Can (Eventually a))) b)
         must a until b                ==> (Must (Until a b))
         force[t = X] eventually within N - 1 won ==> (Force (Equal t X) (Within (Minus N 1) won))
         enabled go or taken r/go[1]   ==> (Or (Enabled go) (Taken r/go 1))
         can[x] + force[y] + taken     ==> (Plus (Plus (Apply can x) (Apply force y)) taken)
         \"\"\"⏎  a⏎   b⏎\"\"\"        ==> \"a\\n b\"",
    );
    check_shapes(
        Spec,
        "sig A { taken, can: A }",
        "{ x in taken  y in can  z } ==> (Block (In x taken) (In y can) z)",
    );
}

#[test]
fn old_files_keep_their_names() {
    check_shapes(
        Alloy,
        "sig A { after, steps: A } pred p[r': A] {}",
        "a.after in steps ==> (In (Join a after) steps)
         *r'              ==> (ReflexiveClosure (Prime r))
         a'b              ==> a'b",
    );
    assert_eq!(
        errors("var sig A {}\nsig B { after: A }", Alloy),
        ["2: `after` is a keyword, so it cannot be a name"]
    );
}

#[test]
fn a_new_word_with_its_own_syntax_ends_a_command() {
    let text = "run init for 5 reach G { a } for exactly 2 * N moves expect cost 3, 4 moves
                run p init {} check q using G for 3 but 1.. steps, 2 A \n next: run p const N = 1";
    let module = module(text, Spec);
    let summary = |kind: &ItemKind| match kind {
        ItemKind::Command(it) => {
            let open = it
                .scopes
                .iter()
                .filter(|scope| scope.end == ScopeEnd::Open)
                .count();
            let target = if let Target::Named(name) = &it.target {
                &name.text
            } else {
                "{}"
            };
            format!(
                "{:?} {target} {} {open} {}",
                it.kind,
                it.scopes.len(),
                it.expects.len()
            )
        }
        _ => "-".to_owned(),
    };
    let found: Vec<_> = module
        .items
        .iter()
        .map(|item| summary(&item.kind))
        .collect();
    assert_eq!(
        found,
        [
            "Run init 0 0 0",
            "Reach {} 1 0 2",
            "Run p 0 0 0",
            "-",
            "Check q 2 1 0",
            "Run p 0 0 0",
            "-"
        ]
    );
}

#[test]
fn files_are_read_as_people_save_them() {
    let clean = "sig Café { f: set Café } // note\nfact { f' = f }\n";
    let count = |text: &str| module(text, Alloy).items.len();
    assert_eq!(
        count(&format!(
            "\u{FEFF}{}",
            clean
                .replace('\n', "\r\n")
                .replace(' ', "\t")
                .replace('\'', "’")
        )),
        2
    );
    assert_eq!(count(&clean.replace('\n', "\r")), 2);
    let markdown = format!(
        "---\ntitle: it's\n---\nProse \"\n```alloy\n{clean}```\nMore\n```alloy\nrun {{}}\n```\n"
    );
    assert_eq!(count(&markdown), 3);
    assert_eq!(
        &markdown[module(&markdown, Alloy).items[2].span.range()],
        "run {}"
    );
}

#[test]
fn errors_name_the_cause_and_several_come_at_once() {
    let text = "sig A { f: A g: A }\npred p { some A\nfun f { A }\nfact { a == b }\nsig 2B {}\nfact { a else b }\n\
                fact { a ∧ b }\nsig B$ {}\nvar n: 0..3 = 0\nfact { 1..2 + 3..4 }\nfact { all x: A x }\nrun { \"a }\n";
    assert_eq!(
        errors(text, Spec),
        [
            "1: expected `,` or `}`, found `g`",
            "3: expected `}`, found `fun`",
            "3: expected `:` and the type of the function's result, found `{`",
            "4: expected an expression, found `=`",
            "5: a name cannot start with a digit: `2B`",
            "6: this `else` belongs to no `implies`",
            "7: the character `∧` has no meaning here",
            "8: `B$` cannot be declared: `$` is kept for the names that Alloy generates",
            "9: a state variable is declared with a type, and gets its first value in `init`",
            "10: it is not clear where this range starts and ends",
            "11: expected `|` or `{` before the body, found `x`",
            "12: this string has no closing `\"` on its line",
        ]
    );
    assert_eq!(
        errors("fact { x in 1..2 }", Alloy),
        ["1: Alloy has no ranges"]
    );
    let lone = |text| {
        parse_expression(text, FileId(0), &Module::default())
            .map(|expr| shape(&expr))
            .map_err(|error| error.message)
    };
    assert_eq!(lone(" 2 * N "), Ok("(Multiply 2 N)".into()));
    assert_eq!(
        lone("1 2"),
        Err("expected the end of the expression, found `2`".into())
    );
    assert_eq!(
        lone(""),
        Err("expected an expression, but the text ends here".into())
    );
}

#[test]
fn nesting_is_parsed_up_to_the_limit_and_refused_past_it() {
    let forms = [
        ("(", ")"),
        ("{", "}"),
        ("f[", "]"),
        ("not ", ""),
        ("a + ", ""),
        ("a => ", ""),
        ("let x = ", " | x"),
        ("{ x: A | ", "}"),
    ];
    let nested = |(open, close): (&str, &str), depth| {
        format!("fact {{ {}a{} }}", open.repeat(depth), close.repeat(depth))
    };
    // Dropping a deep tree is recursive.
    let run = move || {
        for form in forms {
            assert_eq!(
                errors(&nested(form, MAX_DEPTH - 2), Spec),
                [""; 0],
                "{form:?}"
            );
            let refusal = format!("1: this expression is nested more than {MAX_DEPTH} levels deep");
            assert_eq!(
                errors(&nested(form, MAX_DEPTH + 1), Spec),
                [refusal],
                "{form:?}"
            );
            assert_eq!(
                errors(&format!("fact {{ {}", form.0.repeat(200)), Spec).len(),
                1,
                "{form:?}"
            );
        }
    };
    std::thread::Builder::new()
        .stack_size(64 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn formatting_settles_blanks_and_keeps_the_rest() {
    let messy = "\n\nsig   A{f:set A ,\ng :A->one A}   // why  \n\n\n\npred p [ x,y:A ]{\n\n\tall z:A|\nx . f[ y ]!in ^ f.z and\n\
                 # x<=-1\n      // inner\nx=y=>{\ny'=x\n}else - -x=0\n}\nrun p for 3 but 1 .. steps";
    let tidy = "sig A { f: set A,
        g: A -> one A } // why

pred p[x, y: A] {
  all z: A |
    x.f[y] !in ^f.z and
    #x <= -1
  // inner
  x = y => {
    y' = x
  } else - -x = 0
}
run p for 3 but 1.. steps
";
    assert_eq!(format(messy, FileId(0), Spec).unwrap(), tidy);
    let drawn = "type T = 0..N-1
matrix M = \"\"\"
   #  #
\"\"\"
trans add    { m in {1, 2} } // one
trans double { m = {n} }     // two
init {
  tile = [[ 1, 2],
          [13, _]]
}
";
    assert_eq!(format(drawn, FileId(0), Spec).unwrap(), drawn);
    let markdown = |code| format!("A  *title*\r\n```alloy\r\n{code}\r\n```\r\nThe  end");
    assert_eq!(
        format(&markdown("sig  A{ }"), FileId(0), Alloy).unwrap(),
        markdown("sig A {}")
    );
    assert!(format("sig {", FileId(0), Alloy).is_err());
}

fn models_under(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            models_under(&path, found);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "als" || extension == "spec")
        {
            found.push(path);
        }
    }
}

/// The libraries and the case studies.
fn own_models() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut found = Vec::new();
    models_under(&root.join("compiler/lib"), &mut found);
    models_under(&root.join("specs"), &mut found);
    found.sort();
    assert!(found.len() > 10);
    found
}

fn without_spans(text: &str, dialect: Dialect) -> String {
    let tree = format!("{:?}", module(text, dialect));
    tree.split("span: Span {")
        .map(|part| part.split_once('}').map_or(part, |(_, rest)| rest))
        .collect()
}

#[test]
fn formatting_real_models_keeps_their_trees_and_is_idempotent() {
    let mut paths = own_models();
    if let Some(corpus) = std::env::var_os("INVAR_ALLOY_CORPUS") {
        models_under(Path::new(&corpus), &mut paths);
    }
    paths.retain(|path| {
        !path
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("syntax-")
    });
    for path in paths {
        let (text, dialect) = (
            std::fs::read_to_string(&path).unwrap(),
            Dialect::of_path(&path),
        );
        let formatted = format(&text, FileId(0), dialect)
            .unwrap_or_else(|errors| panic!("{path:?}: {errors:?}"));
        let visible = |text: &str| text.split_whitespace().collect::<String>();
        assert!(visible(&formatted) == visible(&text), "{path:?} lost text");
        assert!(
            without_spans(&formatted, dialect) == without_spans(&text, dialect),
            "{path:?} changed meaning"
        );
        assert!(
            format(&formatted, FileId(0), dialect).unwrap() == formatted,
            "{path:?} changes again"
        );
    }
}

/// Damages real models with a seeded generator. `INVAR_FUZZ_ROUNDS` asks for a longer run.
#[test]
fn damaged_models_give_errors_or_format_cleanly() {
    let rounds = std::env::var("INVAR_FUZZ_ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    let texts: Vec<String> = own_models()
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let paragraphs: Vec<&str> = texts.iter().flat_map(|text| text.split("\n\n")).collect();
    let extras: Vec<&str> = "( ) [ ] { } , . .. : | = => else ' ’ \" \"\"\" - * / /* */ // \n \r \t é 0x @ # ! ; -> one all let \
                             sum int disj seq var for run => expect can force[ within enabled fun/ after: $ \u{FEFF} \n```alloy\n"
        .split(' ')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..rounds {
        let mut text = paragraphs[random.usize(..paragraphs.len())].to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..3) * random.usize(..4));
            let padding = if random.bool() { " " } else { "" };
            text.replace_range(
                start..end,
                &format!("{padding}{}{padding}", extras[random.usize(..extras.len())]),
            );
        }
        let dialect = if random.bool() { Alloy } else { Spec };
        let errors = parse(&text, FileId(0), dialect).errors;
        assert!(
            errors
                .iter()
                .all(|error| text.get(error.span.range()).is_some()),
            "{text:?}"
        );
        if errors.is_empty() {
            let formatted = format(&text, FileId(0), dialect)
                .unwrap_or_else(|errors| panic!("{text:?}: {errors:?}"));
            assert_eq!(
                without_spans(&formatted, dialect),
                without_spans(&text, dialect),
                "{text:?}"
            );
            assert_eq!(
                format(&formatted, FileId(0), dialect).unwrap(),
                formatted,
                "{text:?}"
            );
        }
    }
}

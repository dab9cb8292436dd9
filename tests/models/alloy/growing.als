// A check with a growing scope is tried in each size, and `=>` makes one command of several.
open util/ordering[Step]

sig Step {}
sig A, B {}

check { #Step != 3 } for 3 but 2..4 Step expect 1
check { #Step != 3 } for 3 but 2..4:2 Step expect 0
check { #A != 3 } for 3 but exactly 2..4 A expect 1
check { #A != 5 } for 3 but exactly 1.. A expect 1
check { #A < 5 } for 3 but 2..5:2 A expect 0

// Scopes grow in step, and stop together.
check { #B < 3 } for 3 but 1..2 A, 1..5 B expect 0
check { #A = #B } for 3 but exactly 1..3 A, exactly 1..3 B expect 0

check Few { #A < 3 } for 3 => check Any { A in A + B } for 1 expect 1 //~ report: at `Few`
check { #A < 3 } for 2 => check { #A < 2 } for 2 expect 1
check { #A < 3 } for 2 => check { #B < 3 } for 2 expect 0

run { some A } => run { some A and no A } expect 1 //~ warning: only the first
run { some A and no A } => run { some A } expect 0 //~ warning: only the first

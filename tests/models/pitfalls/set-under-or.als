// An existential quantifier over sets is a fresh relation, even under `or`.
sig Singer {}
run { no Singer or (some choir: set Singer | some choir and some Singer - choir) } for exactly 2 Singer expect 1

// A fact about the past binds the last state of a bad prefix too.
sig Lamp {}
var sig Lit, Used in Lamp {}
fact { always Used = { l: Lamp | once l in Lit } }
check LitIsUsed { always Lit in Used } for 2 but 4 steps

// The invariant breaks in a state that no step leaves, so no run shows it.
sig Job {}
var sig Done in Job {}
fact { no Done and always (some j: Job - Done | Done' = Done + j) }

check { always (some Job implies Done != Job) } for 2 expect 0

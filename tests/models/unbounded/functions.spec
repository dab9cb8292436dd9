//! backends: z3
// Quantifiers over a function of unknown size: theorems for every size, and small witnesses.
const N: 2..inf
type Index = 0..N - 1

const next: Index -> one Index
const start: Index

fact Climbs { all i: Index | i < N - 1 implies next[i] > i }

check TwoSteps { start < N - 1 implies next[next[start]] > start or next[start] = N - 1 }
check LastIsHit { some i: Index | next[i] = N - 1 }
check OnlyByOne { all i: Index | i < N - 1 implies next[i] = i + 1 } expect 1
run Long { N > 20 and all i: Index | i < N - 2 implies next[i] = i + 2 }
run Onto { all j: Index | some i: Index | next[i] = j }
run StuckEarly { start < N - 1 and next[start] = start } expect 0

// The theorem of winnable.spec for boards of every size at once. It needs the Z3 back end.
const ANY_SIZE: 2..inf
open winnable with SIZE = ANY_SIZE

check WinnableAtEverySize { always can eventually at = Last } decreases Last - at

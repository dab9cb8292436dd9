// Where Alloy sums a set and where it does not.
//! backends: auto
one sig X { s: set Int } { s = 1 + 2 }

check Equality { X.s != 3 and X.s > 2 and int[X.s] = 3 and Int[X.s] = 1 + 2 }
check CountFirst { (no X => #X else X.s) = 3 }
check SetFirst { (no X => 1 else X.s) = X.s }
check Let { let n = #X | (no X => n else X.s) = 3 }
check Least { 0 - 8 = -8 and 0 - 4 = 0 }
check Wider { 0 - 8 = 0 and 0 - 16 = -16 } for 5 Int
check Arguments { plus[X.s, X.s] = 6 and negate[X.s] = -3 }

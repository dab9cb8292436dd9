// Most instances wrap, but one that does not is shown.
//! no warnings
one sig Pair { a, b: Int }
run { plus[Pair.a, Pair.b] = -8 and Pair.a = Pair.b } expect 1 //~ report: -4 │ -4

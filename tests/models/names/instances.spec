// Each `with` makes its own instance, and one opened with `as` stands still.
//! backends: auto
//! set: LABEL=two words.txt
open lib/counter with TOP = 2 * BASE
open lib/pair[Digit] as digits

const BASE = 2
type Digit = 10..12

reach Top { n = 4 } expect 4 moves
reach Higher { n = 6 } with BASE = 3 expect 6 moves
check Label { LABEL = "two words.txt" }
check TypeAsArgument { Pair.left + Pair.right >= 20 }
check EachDialectKeepsItsArithmetic { wrapped = -8 and plus[7, 1] = 8 }

// Names are told apart by the types around them.
//! backends: auto
open util/ordering[A]
open util/ordering[B] as b
sig A { f: set B, g: lone A }
sig B { f: set A, s: seq A } { f in A.g }
fun size[a: A]: Int { 1 }
fun size[x: B]: Int { 2 }
pred A.alone { no this.g }
sig C extends A {} { alone }

check Join { all a: A | a.f.f in A and a.~f in B }
check Restriction { (A <: f) + (B <: f) in A -> B + B -> A }
check Closure { all a: A | a.^next in A and a.^prev in A }
check Calls { all a: A, x: B | a.size < x.size }
check First { first & A = ordering/first and (all x: B | some x.s implies x.s.first = x.s[0]) }
check Add { all x: B | #x.s < 2 implies #x.s.add[ordering/first] = add[#x.s, 1] }
check ImplicitThis { B.f in A.g and no C.g }

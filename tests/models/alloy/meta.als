// Each meta atom's `value` has a type of its own.
//! backends: auto
sig A { f: lone A, g: A -> A }
sig B extends A { var h: set A }

check Fields { #A$.fields = 2 and #A$.subfields = 3 and B$.parent = A$ and B$h in var$ and A$f in static$ }
check Values { (all x: A$.subfields | no x.value) iff no f and no g and no h }
check Chosen { { x: field$ | some x.value } = A$f implies some f and no g }

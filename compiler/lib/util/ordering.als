// Puts the atoms of `elem` in a line. The scope of `elem` becomes exact.
module util/ordering[exactly elem]

private one sig Ord {
  First: set elem,
  Next: elem -> elem
}

fact { pred/totalOrder[elem, Ord.First, Ord.Next] }

fun first: one elem { Ord.First }
fun last: one elem { elem - Ord.Next.elem }

fun next: elem -> lone elem { Ord.Next }
fun prev: elem -> lone elem { ~(Ord.Next) }

// All that come after, or before.
fun nexts[e: elem]: set elem { e.^(Ord.Next) }
fun prevs[e: elem]: set elem { ^(Ord.Next).e }

pred lt[a, b: elem] { a in this/prevs[b] }
pred gt[a, b: elem] { a in this/nexts[b] }
pred lte[a, b: elem] { a = b or this/lt[a, b] }
pred gte[a, b: elem] { a = b or this/gt[a, b] }

fun smaller[a, b: elem]: elem { this/lt[a, b] implies a else b }
fun larger[a, b: elem]: elem { this/lt[a, b] implies b else a }

fun min[elements: set elem]: lone elem { elements - elements.^(Ord.Next) }
fun max[elements: set elem]: lone elem { elements - ^(Ord.Next).elements }

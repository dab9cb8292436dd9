// The first natural numbers as atoms; the scope of `Natural` says how many.
// A result past the last of them is empty.
module util/natural

private open util/ordering[Natural] as ord
private open util/integer as integer

sig Natural {}
one sig Zero in Natural {}
lone sig One in Natural {}

fact { ord/first in Zero }
fact { ord/first.(ord/next) in One }

fun inc[n: Natural]: lone Natural { n.(ord/next) }
fun dec[n: Natural]: lone Natural { n.(ord/prev) }

// A number is the count of those below it.
private fun below[n: Natural]: set Natural { ord/prevs[n] }

fun add[a, b: Natural]: lone Natural { { total: Natural | #below[total] = (#below[a] fun/add #below[b]) } }
fun sub[a, b: Natural]: lone Natural { { rest: Natural | #below[a] = (#below[b] fun/add #below[rest]) } }
fun mul[a, b: Natural]: lone Natural { { product: Natural | #below[product] = #(below[a] -> below[b]) } }

// Empty unless `b` divides `a`.
fun div[a, b: Natural]: lone Natural { { quotient: Natural | #below[a] = #(below[b] -> below[quotient]) } }

pred lt[a, b: Natural] { ord/lt[a, b] }
pred lte[a, b: Natural] { ord/lte[a, b] }
pred gt[a, b: Natural] { ord/gt[a, b] }
pred gte[a, b: Natural] { ord/gte[a, b] }

fun min[numbers: set Natural]: lone Natural { ord/min[numbers] }
fun max[numbers: set Natural]: lone Natural { ord/max[numbers] }

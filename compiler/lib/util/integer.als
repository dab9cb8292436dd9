// Arithmetic and order on `Int`. Every model opens this module.
// Results wrap at the command's bit width, and a set of numbers stands for their sum.
module util/integer

fun plus[a, b: Int]: Int { a fun/add b }
fun add[a, b: Int]: Int { a fun/add b }
fun minus[a, b: Int]: Int { a fun/sub b }
fun sub[a, b: Int]: Int { a fun/sub b }
fun mul[a, b: Int]: Int { a fun/mul b }
fun negate[n: Int]: Int { 0 fun/sub n }

// Towards zero; the remainder has the sign of `a`.
fun div[a, b: Int]: Int { a fun/div b }
fun rem[a, b: Int]: Int { a fun/rem b }

pred eq[a, b: Int] { int[a] = int[b] }
pred lt[a, b: Int] { a < b }
pred lte[a, b: Int] { a <= b }
pred gt[a, b: Int] { a > b }
pred gte[a, b: Int] { a >= b }

pred zero[n: Int] { n = 0 }
pred pos[n: Int] { n > 0 }
pred neg[n: Int] { n < 0 }
pred nonpos[n: Int] { n <= 0 }
pred nonneg[n: Int] { n >= 0 }

fun signum[n: Int]: Int { n > 0 implies 1 else n < 0 implies -1 else 0 }

fun larger[a, b: Int]: Int { a < b implies int[b] else int[a] }
fun smaller[a, b: Int]: Int { a < b implies int[a] else int[b] }

// The ends of `Int`, and the steps between them.
fun min: one Int { fun/min }
fun max: one Int { fun/max }
fun next: Int -> Int { fun/next }
fun prev: Int -> Int { ~fun/next }

fun nexts[n: Int]: set Int { n.^fun/next }
fun prevs[n: Int]: set Int { ^fun/next.n }

fun min[numbers: set Int]: lone Int { numbers - numbers.^fun/next }
fun max[numbers: set Int]: lone Int { numbers - ^fun/next.numbers }

// Between an element of a chain and its position, counted from 0.
fun elem2int[element: univ, chain: univ -> univ]: lone Int { #(^chain.element) }
fun int2elem[position: Int, chain: univ -> univ, elements: set univ]: lone elements {
  { element: elements | #(^chain.element) = int[position] }
}

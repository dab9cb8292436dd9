// The functions on sequences in `.spec` files. A sequence is a relation from 0, 1, 2… to its elements.
// Nothing is ever dropped, so a result that outgrows its variable is reported as a fault of the model.
module std/seq

pred isSeq[s: Int -> univ] { all i: domain[s] | one s[i] and 0 <= i and i < #s }
pred isEmpty[s: Int -> univ] { no s }
pred hasDups[s: Int -> univ] { #range[s] < #s }

fun inds[s: Int -> univ]: set Int { domain[s] }
fun elems[s: Int -> univ]: set range[s] { range[s] }

fun first[s: Int -> univ]: lone range[s] { s[0] }
fun last[s: Int -> univ]: lone range[s] { s[#s - 1] }

fun lastIdx[s: Int -> univ]: lone Int { max[domain[s]] }
fun afterLastIdx[s: Int -> univ]: Int { #s }

// Where an element stands: everywhere, first and last.
fun indsOf[s: Int -> univ, e: univ]: set Int { s.e }
fun idxOf[s: Int -> univ, e: univ]: lone Int { min[s.e] }
fun lastIdxOf[s: Int -> univ, e: univ]: lone Int { max[s.e] }

// Without the first element, or the last.
fun rest[s: Int -> univ]: Int -> lone range[s] { { i: domain[s], e: s[i + 1] } }
fun butlast[s: Int -> univ]: Int -> lone range[s] { { i: domain[s] | i < #s - 1 } <: s }

fun setAt[s: Int -> univ, i: Int, e: univ]: Int -> lone (range[s] + e) { s ++ i -> e }
fun add[s: Int -> univ, e: univ]: Int -> lone (range[s] + e) { s + (#s) -> e }

fun insert[s: Int -> univ, i: Int, e: univ]: Int -> lone (range[s] + e) {
  { j: domain[s] | j < i } <: s + i -> e + ~{ old: domain[s], new: {old + 1} | old >= i }.s
}

fun delete[s: Int -> univ, i: Int]: Int -> lone range[s] { { j: domain[s], e: j < i implies s[j] else s[j + 1] } }

fun append[front, back: Int -> univ]: Int -> lone range[front + back] {
  front + ~{ old: domain[back], new: {old + #front} }.back
}

// From one index to another, both included.
fun subseq[s: Int -> univ, start, end: Int]: Int -> lone range[s] { { i: domain[s], e: s[start + i] | start + i <= end } }

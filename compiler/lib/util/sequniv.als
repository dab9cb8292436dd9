// The functions on Alloy's `seq` fields: relations from 0, 1, 2… to the elements.
// What would pass the command's longest sequence is dropped.
module util/sequniv

open util/integer as ui

// Each index has one element, and there are no gaps.
pred isSeq[s: Int -> univ] {
  s in seq/Int -> lone univ
  inds[s] - inds[s].fun/next in 0
}

pred isEmpty[s: Int -> univ] { no s }
pred hasDups[s: Int -> univ] { #inds[s] > #elems[s] }

fun inds[s: Int -> univ]: set Int { s.univ }
fun elems[s: Int -> univ]: set Int.s { s[seq/Int] }

fun first[s: Int -> univ]: lone Int.s { 0.s }
fun last[s: Int -> univ]: lone Int.s { lastIdx[s].s }

fun lastIdx[s: Int -> univ]: lone Int { ui/max[inds[s]] }

// Empty if the sequence is full.
fun afterLastIdx[s: Int -> univ]: lone Int { ui/min[seq/Int - inds[s]] }

// Where an element stands: everywhere, first and last.
fun indsOf[s: Int -> univ, e: univ]: set Int { s.e }
fun idxOf[s: Int -> univ, e: univ]: lone Int { ui/min[s.e] }
fun lastIdxOf[s: Int -> univ, e: univ]: lone Int { ui/max[s.e] }

// Without the first element, or the last.
fun rest[s: Int -> univ]: s { (seq/Int <: fun/next).s }
fun butlast[s: Int -> univ]: s { (seq/Int - lastIdx[s]) <: s }

fun setAt[s: Int -> univ, i: Int, e: univ]: s + seq/Int -> e { s ++ i -> e }
fun add[s: Int -> univ, e: univ]: s + seq/Int -> e { s ++ afterLastIdx[s] -> e }

fun insert[s: Int -> univ, i: Int, e: univ]: s + seq/Int -> e {
  let head = ui/prevs[i] <: s, tail = (i + ui/nexts[i]) <: s |
    seq/Int <: (head + i -> e + ~fun/next.tail)
}

fun delete[s: Int -> univ, i: Int]: s {
  let head = ui/prevs[i] <: s, tail = ui/nexts[i] <: s | head + fun/next.tail
}

fun append[front, back: Int -> univ]: front + back {
  let length = lastIdx[front] fun/add 1 |
    some front implies front + { new, old: seq/Int | new = (int[old] fun/add length) }.back else back
}

// From one index to another, both included.
fun subseq[s: Int -> univ, from, to: Int]: s {
  { new: seq/Int, old: seq/Int - ui/nexts[to] | new = (int[old] fun/sub from) }.s
}

// Sequences as relations from the ordered signature `SeqIdx` to `elem`.
// The scope of `SeqIdx` is the longest length; what would pass it is dropped.
module util/seqrel[elem]

open util/integer
open util/ordering[SeqIdx] as ord

sig SeqIdx {}

fun firstIdx: SeqIdx { ord/first }
fun finalIdx: SeqIdx { ord/last }

// Each index has one element, and there are no gaps.
pred isSeq[s: SeqIdx -> elem] {
  s in SeqIdx -> lone elem
  inds[s] in firstIdx + inds[s].(ord/next)
}

pred isEmpty[s: SeqIdx -> elem] { no s }
pred hasDups[s: SeqIdx -> elem] { #inds[s] > #elems[s] }

fun inds[s: SeqIdx -> elem]: set SeqIdx { s.elem }
fun elems[s: SeqIdx -> elem]: set elem { s[SeqIdx] }

fun first[s: SeqIdx -> elem]: lone elem { firstIdx.s }
fun last[s: SeqIdx -> elem]: lone elem { lastIdx[s].s }

fun lastIdx[s: SeqIdx -> elem]: lone SeqIdx { ord/max[inds[s]] }

// Empty if the sequence is full.
fun afterLastIdx[s: SeqIdx -> elem]: lone SeqIdx { ord/min[SeqIdx - inds[s]] }

// Where an element stands: everywhere, first and last.
fun indsOf[s: SeqIdx -> elem, e: elem]: set SeqIdx { s.e }
fun idxOf[s: SeqIdx -> elem, e: elem]: lone SeqIdx { ord/min[s.e] }
fun lastIdxOf[s: SeqIdx -> elem, e: elem]: lone SeqIdx { ord/max[s.e] }

// Without the first element, or the last.
fun rest[s: SeqIdx -> elem]: SeqIdx -> elem { (ord/next).s }
fun butlast[s: SeqIdx -> elem]: SeqIdx -> elem { s - lastIdx[s] -> elem }

fun setAt[s: SeqIdx -> elem, i: SeqIdx, e: elem]: SeqIdx -> elem { s ++ i -> e }
fun add[s: SeqIdx -> elem, e: elem]: SeqIdx -> elem { s ++ afterLastIdx[s] -> e }

fun insert[s: SeqIdx -> elem, i: SeqIdx, e: elem]: SeqIdx -> elem {
  let head = ord/prevs[i] <: s, tail = (i + ord/nexts[i]) <: s | head + i -> e + (ord/prev).tail
}

fun delete[s: SeqIdx -> elem, i: SeqIdx]: SeqIdx -> elem {
  let head = ord/prevs[i] <: s, tail = ord/nexts[i] <: s | head + (ord/next).tail
}

private fun position[i: SeqIdx]: Int { #ord/prevs[i] }

// As in Alloy, `back` starts at the second index when `front` is empty.
fun append[front, back: SeqIdx -> elem]: SeqIdx -> elem {
  let length = position[lastIdx[front]] fun/add 1 |
    front + { new, old: SeqIdx | position[new] = (position[old] fun/add length) }.back
}

// From one index to another, both included.
fun subseq[s: SeqIdx -> elem, from, to: SeqIdx]: SeqIdx -> elem {
  { new: SeqIdx, old: SeqIdx - ord/nexts[to] | position[new] = (position[old] fun/sub position[from]) }.s
}

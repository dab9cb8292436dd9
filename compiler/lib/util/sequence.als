// Sequences as atoms of `Seq`, no two alike. The scope of `SeqIdx` is the longest length.
// A result may have no atom, so an operation is a predicate over it.
module util/sequence[elem]

open util/ordering[SeqIdx] as ord

sig SeqIdx {}
sig Seq { seqElems: SeqIdx -> lone elem }

fact noGaps { all s: Seq | inds[s].(ord/prev) in inds[s] }
fact canonicalizeSeqs { all disj a, b: Seq | a.seqElems != b.seqElems }

fun firstIdx: SeqIdx { ord/first }
fun finalIdx: SeqIdx { ord/last }

pred isEmpty[s: Seq] { no s.seqElems }
pred hasDups[s: Seq] { #inds[s] > #elems[s] }
pred startsWith[s, prefix: Seq] { all i: inds[prefix] | at[s, i] = at[prefix, i] }

fun at[s: Seq, i: SeqIdx]: lone elem { s.seqElems[i] }
fun inds[s: Seq]: set SeqIdx { s.seqElems.elem }
fun elems[s: Seq]: set elem { s.seqElems[SeqIdx] }

fun first[s: Seq]: lone elem { at[s, firstIdx] }
fun last[s: Seq]: lone elem { at[s, lastIdx[s]] }

fun lastIdx[s: Seq]: lone SeqIdx { ord/max[inds[s]] }

// Empty if the sequence is full.
fun afterLastIdx[s: Seq]: lone SeqIdx { ord/min[SeqIdx - inds[s]] }

// Where an element stands: everywhere, first and last.
fun indsOf[s: Seq, e: elem]: set SeqIdx { s.seqElems.e }
fun idxOf[s: Seq, e: elem]: lone SeqIdx { ord/min[indsOf[s, e]] }
fun lastIdxOf[s: Seq, e: elem]: lone SeqIdx { ord/max[indsOf[s, e]] }

pred noDuplicates { no s: Seq | hasDups[s] }

// Every sequence has an atom.
pred allExist {
  some s: Seq | isEmpty[s]
  all s: Seq, e: elem | inds[s] = SeqIdx or some longer: Seq | this/add[s, e, longer]
}

// Exactly the sequences without duplicates have atoms.
pred allExistNoDuplicates {
  noDuplicates
  some s: Seq | isEmpty[s]
  all s: Seq, e: elem - elems[s] | inds[s] = SeqIdx or some longer: Seq | this/add[s, e, longer]
}

pred rest[s, result: Seq] {
  some s.seqElems
  result.seqElems = (ord/next).(s.seqElems)
}

pred setAt[s: Seq, i: SeqIdx, e: elem, result: Seq] { result.seqElems = s.seqElems ++ i -> e }

pred add[s: Seq, e: elem, result: Seq] {
  #inds[result] = (#inds[s] fun/add 1)
  startsWith[result, s]
  at[result, afterLastIdx[s]] = e
}

pred insert[s: Seq, i: SeqIdx, e: elem, result: Seq] {
  #inds[result] = (#inds[s] fun/add 1)
  at[result, i] = e
  all earlier: ord/prevs[i] | at[result, earlier] = at[s, earlier]
  all later: ord/nexts[i] | at[result, later] = at[s, later.(ord/prev)]
}

// All of `part` stands in `whole`, from `start` on.
pred copy[part, whole: Seq, start: SeqIdx] {
  all i: inds[part] | some j: SeqIdx {
    ord/gte[j, start]
    #(ord/prevs[j] - ord/prevs[start]) = #ord/prevs[i]
    at[whole, j] = at[part, i]
  }
}

pred append[front, back, result: Seq] {
  #inds[result] = (#inds[front] fun/add #inds[back])
  startsWith[result, front]
  copy[back, result, afterLastIdx[front]]
}

// From one index to another, both included.
pred subseq[s, result: Seq, from, to: SeqIdx] {
  ord/lte[from, to]
  #inds[result] = #(to + ord/prevs[to] - ord/prevs[from])
  copy[result, s, from]
}

// Each function on sequences, over every pair of short ones whose elements lie outside `Int`.
type Item = 100..101
const s, t: seq[3] Item

check Parts {
  s.isSeq and (s.isEmpty iff #s = 0)
  s.first = s[0] and s.last = s[s.lastIdx] and s.afterLastIdx = #s
  s.inds = 0..#s-1 and s.elems = s[0..2]
  s.hasDups iff some disj i, j: s.inds | s[i] = s[j]
  all e: s.elems | s[s.idxOf[e]] = e and no s.indsOf[e] - (s.idxOf[e]..s.lastIdxOf[e])
}

check Longer {
  all e: Item | #s.add[e] = #s + 1 and s.add[e].last = e and s.add[e].butlast = s
  all e: Item, i: 0..#s | s.insert[i, e].isSeq and s.insert[i, e][i] = e and s.insert[i, e].delete[i] = s
  s.append[t].isSeq and s in s.append[t] and s.append[t].subseq[#s, 5] = t
}

check Shorter {
  s.rest = s.delete[0] and s.rest = s.subseq[1, 2] and s.rest.isSeq
  some s implies #s.rest = #s - 1 and s.rest.insert[0, s.first] = s
  all e: Item, i: s.inds | s.setAt[i, e] = s.delete[i].insert[i, e]
}

run Full { #s = 3 and s.hasDups and no t } expect 1

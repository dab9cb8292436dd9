// Each body rules out the step that would go out of range, so none is a fault.
open util/ordering[Key]
sig Key {}
record Tag { n: 0..2 }
var n: 0..2
var maybe: lone 0..2
var few: set 0..2
var tag: Tag
var queue: seq[2] bool
var count: Key -> lone 0..2

pred small { n <= 2 }
pred bump[old, new: Int] { new = old + 1 and new <= 2 }

init { n = 0 and no maybe and no few and tag = Tag[0] and no queue and count = Key -> 0 }

trans direct { n' = n + 1 and n' <= 2 }
trans later { n' = n + 1 and after small }
trans compound { n' = n + 1 and (n + 1)' != 4 }
trans passed { bump[n, n'] }
trans named { let twice = 2 * n | n' = n + 1 and twice' < 6 }
trans chosen { n' = n + 1 and (n' > 2 implies n = 7) }
trans absent { maybe' = 3 and no maybe' }
trans member { few' = n + 1 and few' in 0..2 }
trans field { tag' = Tag[tag.n + 1] and tag'.n <= 2 }
trans length { queue' = queue.add[true] and #queue' <= 2 }
trans cell { count'[first] = plus[count[first], 1] and 3 not in Key.count' }
trans several { n' = {1, 7} }
trans second { first -> 3 in count' }
trans twice { n' = 3 and n' = 4 }

check Sound { always n <= 2 } for 2 Key

var queue: seq[2] bool
init { no queue }
trans put { queue' = queue.setAt[-1, true] } //~ error: out of its declared range

reach { #queue = 2 } //~ fault

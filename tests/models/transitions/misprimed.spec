enum Slot { A, B }
var at: Slot
var level: Slot -> one (0..2)

trans chase { level'[at'] = 1 } //~ error: the index of a cell of `level` is primed
reach Any { at = B } //~ fault

// The cells that exist can hold the value between them, so there are steps beside the fault.
var row: seq[2] bool
init { no row }
trans fill { (0..4).row' = true }
reach Full { #row = 2 } expect 1 moves

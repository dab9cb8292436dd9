// The empty row has no run, so nothing can happen from it, and no measure proves that something can.
var row: seq[2] bool
trans stay {}
fact { always some row' }
check Searched { always can eventually true } expect 1
check Measured { always can eventually true } decreases 0 //~ unknown

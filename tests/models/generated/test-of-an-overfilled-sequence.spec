// A test of the next value sees all that was assigned, not only what fits.
var row: seq[2] bool
init { no row }
trans grow { row' = row.add[true] and row' != row } //~ error: out of its declared range
check Anything { always #row <= 2 } //~ fault

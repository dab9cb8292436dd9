// The first row of a table starts where the table does, but is compared and chosen as a row.
const grid: 0..1 -> 0..1 -> one 0..2
const line: 0..1 -> one 0..2
const flag: bool
run Same { line = grid[0] } expect 162 instances
run Swapped { grid[0] = line } expect 162 instances
run Differs { line != grid[0] } expect 1296 instances
run Chosen { (flag implies line else grid[0]) = grid[1] } expect 162 instances
run Other { (flag implies grid[0] else line) = grid[1] } expect 162 instances

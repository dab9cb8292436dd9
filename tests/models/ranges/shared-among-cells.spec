// The value goes to every cell that is named, and one of them is to stay empty.
var row: seq[2] 1..5
init { no row }
trans fill { (1..5).row' = 5 and no row'[1] }
check Empty { always no row }

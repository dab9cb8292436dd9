// The four directions on a board, shared by every matrix that opens `std/matrix`.
module std/direction

enum Direction { Up, Down, Left, Right }

fun opposite: Direction -> one Direction { Up -> Down + Down -> Up + Left -> Right + Right -> Left }

// A quarter turn to the right.
fun clockwise: Direction -> one Direction { Up -> Right + Right -> Down + Down -> Left + Left -> Up }

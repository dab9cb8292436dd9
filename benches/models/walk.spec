// One walker on a large board: most of the work is compiling its geometry.
open std/matrix[Cell]
const N = 100
matrix Cell[N, N] {}
var at: Cell
init { at = Cell[0, 0] }
trans go[d: Direction] { at' = at.step[d] }
reach Far { at = Cell[N - 1, N - 1] }

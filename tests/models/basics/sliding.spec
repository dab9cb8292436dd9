// One of the two hardest starts of the eight puzzle.
//! backends: auto
//! explore: 181,440 states, depth 31
open std/matrix[Place]

matrix Place[3, 3] { var tile: 0..8 }
var hole: Place

init {
  tile = [[6, 4, 7], [8, 5, 0], [3, 2, 1]]
  hole = tile.0
}

trans shift[d: Direction] {
  let other = hole.step[d] {
    hole' = other
    hole.tile' = other.tile
    other.tile' = 0
  }
}

reach InOrder { tile = [[1, 2, 3], [4, 5, 6], [7, 8, 0]] } expect 31 moves //~ report: 7 8 0

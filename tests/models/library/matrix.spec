// Each function of std/matrix, against coordinates.
open std/matrix[Cell]

matrix Cell[3, 4] { tile: 0..11 }
fact { all s: Cell | s.tile = ordinal[s] }

check Size { rowCount = 3 and colCount = 4 and ordinal[Cell[2, 1]] = 9 }

check Steps {
  all s, t: Cell {
    t = s.right iff t.row = s.row and t.col = s.col + 1
    t = s.down iff t.row = s.row + 1 and t.col = s.col
  }
  left = ~right and up = ~down
  all s: Cell | s.step[Up] = s.up and s.step[Down] = s.down and s.step[Left] = s.left and s.step[Right] = s.right
  opposite = clockwise.clockwise and Up.clockwise = Right
  offset[Cell[0, 3], 2, -1] = Cell[2, 2] and no offset[Cell[0, 3], 0, 1]
}

check Distances {
  manhattan[Cell[0, 3], Cell[2, 0]] = 5 and chebyshev[Cell[0, 3], Cell[2, 0]] = 3
  all s, t: Cell | (t in s.neighbours iff manhattan[s, t] = 1) and (t in s.around iff chebyshev[s, t] = 1)
}

check Lines {
  all s, t: Cell {
    t in rowOf[s] iff t.row = s.row
    t in colOf[s] iff t.col = s.col
    t in diagonalOf[s] iff t.row - t.col = s.row - s.col
    t in antidiagonalOf[s] iff t.row + t.col = s.row + s.col
  }
  all s: Cell | ray[s, Up] = s.^up and ray[s, Down] = s.^down and ray[s, Left] = s.^left and ray[s, Right] = s.^right
  topRow.tile = 0..3 and bottomRow.tile = 8..11 and leftCol.tile = {0, 4, 8} and rightCol.tile = {3, 7, 11}
  (Cell - border).tile = {5, 6}
}

check InARow {
  inARow[tile.{1, 2, 3}, 3] and inARow[tile.{1, 5, 9}, 3] and inARow[tile.{1, 6, 11}, 3] and inARow[tile.{2, 5, 8}, 3]
  not inARow[tile.{2, 3, 4}, 3] and not inARow[tile.{0, 1, 3}, 3] and not inARow[Cell, 5]
}

check Sequences {
  rowSeq[1].tile = {0 -> 4, 1 -> 5, 2 -> 6, 3 -> 7}
  colSeq[2].tile = {0 -> 2, 1 -> 6, 2 -> 10}
  diagonalSeq[tile.9].tile = {0 -> 4, 1 -> 9}
  antidiagonalSeq[tile.6].tile = {0 -> 3, 1 -> 6, 2 -> 9}
  antidiagonalSeq[tile.10].tile = {0 -> 7, 1 -> 10}
}

check ByElement {
  above[tile, 5] = 1 and below[tile, 5] = 9 and leftOf[tile, 5] = 4 and rightOf[tile, 5] = 6
  beside[tile, 5, Up] = 1 and no rightOf[tile, 7]
}

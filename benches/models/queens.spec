// N queens, as pairwise constraints on the column of each row's queen.
const N = 8
type Line = 0..N-1

const column: Line -> one Line

run Peaceful {
  all a, b: Line | a < b implies {
    column[a] != column[b]
    column[a] + a != column[b] + b
    column[a] - a != column[b] - b
  }
}

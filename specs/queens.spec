// Put N queens on an N x N board so that none attacks another.
const N = 8
type Line = 0..N-1

// One queen in each row and in each column.
const column: Line one -> one Line

pred peaceful {
  all a, b: Line | a < b implies abs[column[a] - column[b]] != b - a
}

run Peaceful { peaceful } expect 92 instances
run TooSmall { peaceful } with N = 3 expect 0

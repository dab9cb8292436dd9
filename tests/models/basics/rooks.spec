// Rooks that do not attack each other, and then queens.
const N = 6
type Line = 0..N-1

const file_of: Line -> one Line

pred apart { all disj a, b: Line | file_of[a] != file_of[b] }

run Rooks { apart } with N = 4 expect 24 instances
run Queens {
  apart
  all a, b: Line | a < b implies abs[file_of[a] - file_of[b]] != b - a
} expect 4 instances

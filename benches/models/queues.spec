// Two queues in a row: sequences with a capacity.
const N = 8
enum Msg { A, B, C }
var left, right: seq[N] Msg
init { no left and no right }
trans send[m: Msg] { #left < N and left' = left.add[m] }
trans pass { some left and #right < N - 2 and right' = right.add[left[0]] and left' = left.rest }
trans take { some right and right' = right.rest }
check Bounded { always #right <= N }

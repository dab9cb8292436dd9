// Chang and Roberts' election on a ring. Each node sends its id to the next and passes on only greater ones,
// so the one id that comes all the way round is the greatest. The checks cover every placing of the ids.
const N = 4
type Node = 0..N-1
type Id = 1..N

const id: Node one -> one Id

var started: set Node
var inbox: Node -> Id // messages may overtake each other
var leaders: set Node

fun successor[n: Node]: Node { (n + 1) % N }

init { no started and no inbox and no leaders }

fair trans start[n: Node] {
  n not in started and n in started'
  inbox' = inbox + successor[n] -> id[n]
}

fair trans receive[n: Node, i: Id] {
  i in inbox[n]
  let rest = inbox - n -> i | inbox' = (i > id[n] implies rest + successor[n] -> i else rest)
  i = id[n] implies n in leaders'
}

check OnlyTheGreatestLeads { always leaders in id.N }
check SomeoneLeads { eventually always one leaders }

reach QuickestElection { some leaders } expect N + 1 moves

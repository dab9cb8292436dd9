// Mutual exclusion with one flag for each of two processes: raise yours, and back off if the other's is up.
// That is safe, but both can back off for ever. Dekker's fix lets the one whose turn it is insist.
const TAKE_TURNS = true

enum Process { P, Q }
enum Place { Idle, Asking, BackedOff, Critical }

var place: Process -> one Place
var turn: Process

fun other[p: Process]: Process { Process - p }
pred raised[p: Process] { place[p] in Asking + Critical }
pred goes[p: Process, here, there: Place] { place[p] = here and place'[p] = there }

init { place = Process -> Idle }

// A process may stay idle, but once it has asked it keeps running.
trans ask[p: Process] { goes[p, Idle, Asking] }
fair trans enter[p: Process] { goes[p, Asking, Critical] and not raised[other[p]] }
fair trans leave[p: Process] { goes[p, Critical, Idle] and turn' = other[p] }

fair trans backOff[p: Process] {
  goes[p, Asking, BackedOff] and raised[other[p]]
  TAKE_TURNS implies turn != p
}

fair trans retry[p: Process] {
  goes[p, BackedOff, Asking]
  TAKE_TURNS implies turn = p
}

pred exclusive { always lone place.Critical }
pred served { all p: Process | always (place[p] = Asking implies eventually place[p] = Critical) }

check PoliteIsExclusive { exclusive } with TAKE_TURNS = false
check PoliteStarves { served } with TAKE_TURNS = false expect 1

check DekkerIsExclusive { exclusive }
check DekkerServes { served }

//! backends: z3
// A function of unknown size that changes cell by cell.
const N: 1..inf
type Jar = 1..N

var coins: Jar -> one (0..inf)
var total: 0..inf

init { total = 0 and all j: Jar | coins[j] = 0 }

trans drop[j: Jar] { coins'[j] = coins[j] + 1 and total' = total + 1 }

reach TwoJars { some a, b: Jar | a != b and coins[a] = 2 and coins[b] = 1 } expect 3 moves
check NoJarHasMore { always all j: Jar | coins[j] <= total }

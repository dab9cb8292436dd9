// `+` and `-` are arithmetic exactly where both sides are declared single.
//! backends: auto
//! no warnings
type Proc = 0..1
enum Kind { Small, Large }
sig Box { weight: 0..20, marks: set 0..3, slots: Kind -> lone 0..3 }
record Pair { low, high: 0..9 }

const weights: Kind -> one Int = Small -> 3 + Large -> 500
const loose = Small -> 3 + Large -> 500
const primes = [2, 3, 5]

fun twice[n: Int]: Int { n + n }
fun both[n: Int]: set Int { { n, n + 1 } }

check Literals { 1 + 2 = 3 and 3 - 1 = 2 and #{ 1, 2 } = 2 and 100 * 100 = 10000 }
check Braces { #({ 1 } + 2) = 2 and no { 3 } - 3 and 3 in { 1 + 2 } }
check Fields { all b: Box | b.weight + 1 > b.weight and b.marks in b.marks + 1 } for 1
check Arrows { all b: Box | b.slots[Small] = 3 implies b.slots[Small] + 1 = 4 } for 1
check Constants { weights[Small] + weights[Large] = 503 and #(loose[Small] + loose[Large]) = 2 }
check Sequences { primes[0] + primes[2] = 7 and primes.rest.first + primes.add[7][3] = 10 }
check Records { Pair[2, 7].low + Pair[2, 7].high = 9 }
check Calls { twice[60] + 1 = 121 and both[1] + 1 = { 1, 2 } }
check Lets { let n = 4 | (n > 3 implies n else 0) + n = 8 }
check Other { all p: Proc | Proc - p = 1 - p }
check Missing { no 1 / 0 + 1 and no primes[3] * 2 and no min[primes[3], 1] }

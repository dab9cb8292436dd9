//! backends: z3
// Division goes towards zero on numbers without bounds too.
const n: 0..inf

check Symmetric { (0 - n) / 3 = 0 - n / 3 }
check Remainder { (0 - n) % 3 <= 0 and 3 * (n / 3) + n % 3 = n }
run Large { n / 1000000000000 = 7 and n % 5 = 4 }

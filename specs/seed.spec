// Run a random number generator backwards: which seed gives 123 after 100 rounds?
const ROUNDS = 100
const OUTPUT = 123

const seed: bits[32]

// Arithmetic on `bits` wraps, as it does in the generator.
fun round[x: bits[32]]: bits[32] { 1664525 * x + 1013904223 }

fun generate[x: bits[32], rounds: 0..ROUNDS]: bits[32] {
  rounds = 0 implies x else generate[round[x], rounds - 1]
}

run Seed { generate[seed, ROUNDS] = OUTPUT } expect 1 instance
check OnlySeed { generate[seed, ROUNDS] = OUTPUT iff seed = 3194583799 }

//! explore: 3 states
// `wide` could hold what `narrow` cannot, but it is `wide` that is assigned.
var narrow: 0..1
var wide: -1..3
init { narrow = 0 and wide = 3 }
trans copy { narrow' = narrow' and wide' = narrow' }
check { always narrow <= 1 }

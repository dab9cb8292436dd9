// The same atom may be a `Special` in one instance and not in the next.
sig Thing {}
sig Special extends Thing {}
const chosen: Thing

run {} for 1 distinct chosen expect 2 instances

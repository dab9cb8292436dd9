module lib/right[T]
private open lib/shared
sig Right { to: one T }
fun common: Shared { Shared }

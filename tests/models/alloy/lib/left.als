module lib/left[T]
open lib/shared
sig Left { to: one T }

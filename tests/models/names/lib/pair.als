module lib/pair[T]
one sig Pair { left, right: T }
fun wrapped: Int { plus[7, 1] }

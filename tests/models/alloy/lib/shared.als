module lib/shared
one sig Shared {}

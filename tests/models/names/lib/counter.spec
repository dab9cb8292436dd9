const TOP = 2
const LABEL = "plain"
var n: 0..TOP
init { n = 0 }
trans up { n < TOP and n' = n + 1 }

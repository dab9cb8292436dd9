//! backends: auto
var n: 0..500
init { n = 0 }
trans tick { n < 500 and n' = n + 1 }
reach End { n = 500 } expect 500 moves //~ report: tick×50 //~ report: n = 499

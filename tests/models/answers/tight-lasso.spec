// The deadlock repeats once, however long the property's monitors take to settle.
var n: 0..2
init { n = 0 }
trans up { n < 2 and n' = n + 1 }
check { always eventually after after n = 0 } expect 2 moves //~ report: false in state 2

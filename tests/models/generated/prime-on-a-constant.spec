// A prime on what never changes does not make a fact one about steps.
var lit: set 0..1
trans wait {}
trans light { 0 in lit' and 1 in lit' }
fact { always lit != (0..1)' }
run { always (enabled wait and not enabled light) } expect 1

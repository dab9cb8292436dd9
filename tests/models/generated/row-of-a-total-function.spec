// Writing one row asks nothing of the other rows, which keep their values.
enum Key { A, B }
var table: Key -> Key -> one 0..1
init { table[A] = Key -> 0 and table[B] = Key -> 1 }
trans copy[k: Key] { table'[k] = table[Key - k] }

reach Zeros { table[B] = Key -> 0 } expect 1 move
check Lively { always not deadlock }

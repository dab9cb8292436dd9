enum Slot { A, B }
var level: Slot -> one (0..2)

trans both {
  level' = level
  level'[A] = 1 //~ error: primed both whole and by cell
}
reach Any { level[A] = 1 } //~ fault

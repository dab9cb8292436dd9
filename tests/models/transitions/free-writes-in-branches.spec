// Whether a step exists is decided branch by branch, not for every choice of all the branches at once.
matrix Cell[3, 3] {}
var links: bool -> set bool
var fuel: 0..2
init { fuel = 2 }
trans thin { fuel > 0 and fuel' = fuel - 1 and some c: Cell | c.row <= fuel and links'[false] in links[false] }
check Stops { eventually deadlock } decreases fuel

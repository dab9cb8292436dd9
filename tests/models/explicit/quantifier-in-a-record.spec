// Whether `scramble` is enabled takes a loop, which runs between the words of one successor.
matrix Cell[2, 2] { var marks: set bool }
init { marks = [[false, true], [false, false]] }
fair trans scramble[c: Cell] { Cell.marks' }
check Refilled { always eventually #marks[Cell[0, 0]] >= 1 } expect 1

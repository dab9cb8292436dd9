// Whether `scramble` is enabled is a question about 256 next values, which IC3 must get past.
//! backends: auto explicit sat
matrix Cell[2, 2] { var marks: set bool }
init { marks = [[false, true], [false, false]] }
fair trans scramble[c: Cell] { true in Cell.marks' }
check Refilled { always eventually some marks[Cell[0, 0]] } //~ complete

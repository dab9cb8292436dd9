// The cell that is left free could meet the test only by leaving its range too.
const most: 0..2
var marks: bool -> set 0..most
init { no marks and most = 0 }
trans mark { marks'[true] = 2 and 1 in marks'[false] + marks'[true] - marks[true] }
check Blank { always no marks }

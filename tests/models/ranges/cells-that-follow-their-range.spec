// The cells can hold the number only once `top` is out of range.
enum Seat { Left, Right }
var top: 0..0
var held: Seat -> top
init { no held }
trans lift { top' = 1 and Seat.held' = 1 } //~ error: `top` out of
check { always top = 0 } //~ fault

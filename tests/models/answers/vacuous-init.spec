var n: 0..9
var on: bool
init {
  n > 5 //~ why: first state
  on
  n < 3 //~ why: first state
}
trans flip { on' != on and n' = n }
check Anything { always n = 4 } //~ vacuous

// A predicate on next values that are assigned already only tests them: its branches are no choices.
//! explore: 3 states, depth 2
enum Hue { Red, Green, Blue }
var hue: Hue
pred follows[a, b: Hue] { a = Red and b = Green or a = Green and b != Red or b = a }

init { hue = Red }
trans paint {
  some next: Hue | hue' = next
  follows[hue, hue']
}

reach Last { hue = Blue } expect 2 moves
check NoWayBack { always (hue != Red implies after hue != Red) }

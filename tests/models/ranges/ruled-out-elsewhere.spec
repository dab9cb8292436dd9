// The step that would overflow `count` breaks a rule about something else, so it is no step.
enum Guest { Ann, Bob, Cy }
var inside: set Guest
var seat: lone Guest
var count, seated: 0..2

fact { always #inside <= 2 }

init { no inside and no seat and count = 0 and seated = 1 }

trans enter[g: Guest - inside] { g in inside' and count' = count + 1 }
trans sit[g: Guest - seat] { g in seat' and seated' = seated + 1 }

check Counted { always count = #inside }

// Two devices that steer the player in a larger level. The player can always wreck one and walk through,
// so their claims are about legal moves: those after which every box can still be brought home.
open rules with LEVEL = "levels/one-way.xsb", PRUNE = false

const Entry = Cell["@"]
const Exit = Cell[4, 5]

// In the larger level there is a way round the outside.
var wentRound: bool
fact { not wentRound }

trans goRound {
  player in Entry + Exit
  player' = Entry + Exit - player - boxes
  wentRound'
}

pred legal { can eventually solved }
pred crossedTo[port: Cell] { player = port and not wentRound }

// ---- The one-way device ----

reach Through { crossedTo[Exit] and solved } expect 11 moves
reach ThroughPushes { crossedTo[Exit] and solved } counting push expect cost 2
reach LegalSquares { legal } distinct boxes expect 4 instances

// Wherever the box stands.
reach NoWayBack { crossedTo[Entry] and legal } from { player = Exit and one boxes and Exit not in boxes } expect 0

// ---- The reverser: each crossing flips it, and then only the opposite crossing is legal ----

const REVERSER = "levels/reverser.xsb"
const Top = Cell[1, 1]
const Flipped = Goals.down

reach Flip { crossedTo[Top] and boxes = Flipped } with LEVEL = REVERSER, Exit = Top expect 17 moves

reach FlipBack { crossedTo[Entry] and solved } with LEVEL = REVERSER, Exit = Top
  from { player = Top and boxes = Flipped } expect 17 moves

reach NoCrossingWithoutFlip { crossedTo[Top] and solved } with LEVEL = REVERSER, Exit = Top expect 0

reach NoWayDown { crossedTo[Entry] and legal } with LEVEL = REVERSER, Exit = Top
  from { player = Top and boxes = Goals } expect 0

reach Wrecked { crossedTo[Entry] } with LEVEL = REVERSER, Exit = Top
  from { player = Top and boxes = Goals } expect 1

reach LegalPlacements { player in Entry + Exit and legal } with LEVEL = REVERSER, Exit = Top
  distinct boxes expect 10 instances

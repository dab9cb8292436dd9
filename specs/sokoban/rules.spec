// The rules of Sokoban, for any level in the standard XSB notation:
// `#` wall, `@` player, `$` box, `.` goal, `*` box on a goal, `+` player on a goal.
module rules

open std/matrix[Cell]

const LEVEL = "levels/two-boxes.xsb"

// Never push a box to a dead square. This loses no solution, and saves most of the states.
const PRUNE = true

matrix Cell = file[LEVEL]
const Floor = Cell - Cell["#"]
const Goals = Cell[".*+"]
const Boxes = Cell["$*"]

// Where one push can take a box that is alone in the level: the player needs room behind it.
const shove = {
  box: Floor, to: box.neighbours & Floor |
    some d: Direction | to = box.step[d] and some box.step[d.opposite] & Floor
}

// No pushes lead from a dead square to a goal.
const Dead = Floor - Goals - ^shove.Goals
const Allowed = PRUNE implies Floor - Dead else Floor

var player: Floor
var boxes: set Allowed + Boxes

init { player = Cell["@+"] and boxes = Boxes }

trans walk[d: Direction] {
  player' = player.step[d] - boxes
}

trans push[d: Direction] {
  let box = player.step[d] & boxes, to = box.step[d] & (Allowed - boxes) {
    some to
    player' = box
    boxes' = boxes - box + to
  }
}

pred solved { boxes in Goals }

reach Solved { solved }

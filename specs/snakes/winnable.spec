// On every valid board, a player can win from every square.
module winnable

const SIZE = 100
open board with N = SIZE

const jump: Square -> one Square
fact Valid { valid[jump] }

// With no `init`, the player starts anywhere.
var at: Square

trans move[die: Die] { at < Last and at' = roll[jump, at, die] }

// Some move always brings the last square nearer, which proves it without a search of the boards.
check Winnable { always can eventually at = Last } decreases Last - at

run SmallBoards {} with SIZE = 6 distinct jump expect 241 instances

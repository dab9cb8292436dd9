// A row of N rooms, each reduced to its five transitions (see room.spec). To get past a room the player
// must first arm it, which leads back to the start: the rooms count in binary.
const N = 4
type Room = 1..N

enum Door { A, B, C }

var door: Door
var room: Room
var armed: set Room

pred at[d: Door, r: Room] { door = d and room = r }
pred goTo[d: Door, r: Room] { door' = d and room' = r }

init { at[A, 1] and no armed }

// Through a room.
trans arm    { door = A and door' = B and room in armed' }
trans disarm { door = A and door' = B and room not in armed' }
trans pass   { door = A and door' = C and room in armed and room not in armed' }

// Between rooms: each C touches the next A, and a corridor joins every B to the first A.
trans advance { door = C and room < N and goTo[A, room + 1] }
trans back { door = B and goTo[A, 1] }
trans corridor[r: Room] { (at[A, 1] or door = B and room != r) and goTo[B, r] }

pred solved { at[C, N] and no armed }

reach Shortest { solved } expect pow[2, N + 2] - 5 moves
reach FewestVisits { solved } counting { at[A, 1] } expect cost pow[2, N]

reach TwelveRooms { solved } with N = 12 expect 16379 moves
reach TwelveRoomsVisits { solved } with N = 12 counting { at[A, 1] } expect cost 4096

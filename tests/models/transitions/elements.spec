// `m in net'` writes one element, and `some` writes what the chosen value writes.
//! explore: 27 states
enum Message { M1, M2, M3 }
var net, seen: set Message

init { no net + seen }

trans send[m: Message - seen] { m in net' }
trans receive { some m: net | m not in net' and m in seen' }

check OneMessage { always lone (net' - net) + (net - net') }
check NeverBoth { always no net & seen }
reach AllSeen { seen = Message } expect 6 moves

// German's cache protocol: optional fields, and interchangeable nodes.
enum Mode { Shared, Exclusive }
enum Order { Invalidate, GrantShared, GrantExclusive }
sig Node { var cache, request: lone Mode, var order: lone Order }
var acknowledged, sharers, invalidating: set Node
var granted: bool
var command: lone Mode
var client: lone Node

init { no cache + request and no order and no acknowledged + sharers + invalidating + client and no command and not granted }

trans ask[n: Node, m: Mode] { no n.request and (no n.cache or n.cache = Shared and m = Exclusive) and n.request' = m }
trans hear[n: Node] {
  no command and some n.request
  command' = n.request and client' = n and no n.request' and invalidating' = sharers
}
trans invalidate[n: invalidating] {
  no n.order and (command = Exclusive or command = Shared and granted)
  n.order' = Invalidate and n not in invalidating'
}
trans acknowledge[n: Node - acknowledged] { n.order = Invalidate and no n.order' and no n.cache' and n in acknowledged' }
trans collect[n: acknowledged] { some command and n not in acknowledged' and n not in sharers' and not granted' }
trans grant[n: client] {
  no n.order and not granted and (command = Exclusive implies no sharers)
  n.order' = (command = Shared implies GrantShared else GrantExclusive)
  n in sharers' and granted' = (command = Exclusive) and no command' and no client'
}
trans receive[n: Node] {
  n.order in GrantShared + GrantExclusive and some n.order
  n.cache' = (n.order = GrantShared implies Shared else Exclusive) and no n.order'
}

const N = 4
check Coherent { always all n: cache.Exclusive | no (Node - n).cache } for exactly N Node

//! backends: auto sat z3
sig Node { below: set Node }
one sig Top extends Node {}

fact { all n: Node - Top | one below.n }
fact { no below.Top }

check AllHang { Node in Top.*below } for 4 expect 1 //~ why: is not on the right
check AllHangWithoutCycles { no ^below & iden implies Node in Top.*below } for 4 //~ complete //~ report: holds, for 4 Node

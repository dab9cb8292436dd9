// Peterson's filter lock: arrays indexed by variables.
const N = 4
type Process = 0..N - 1
enum Place { Idle, Announce, Yield, Wait, Critical }

var at: Process -> one Place
var level, rung, other: Process -> one 0..N
var victim: Process -> one Process

init { all p: Process | at[p] = Idle and level[p] = 0 and rung[p] = 0 and other[p] = 0 and victim[p] = 0 }

fair trans start[p: Process] { at[p] = Idle and at'[p] = Announce and rung'[p] = 1 }
fair trans announce[p: Process] {
  at[p] = Announce
  rung[p] = N implies at'[p] = Critical else level'[p] = rung[p] and at'[p] = Yield
}
fair trans yield[p: Process] { at[p] = Yield and victim'[rung[p]] = p and other'[p] = 0 and at'[p] = Wait }
fair trans scan[p: Process] {
  at[p] = Wait
  (other[p] = N or victim[rung[p]] != p)
  implies rung'[p] = rung[p] + 1 and other'[p] = 0 and at'[p] = Announce
  else (other[p] = p or level[other[p]] < rung[p]) and other'[p] = other[p] + 1
}
fair trans leave[p: Process] { at[p] = Critical and level'[p] = 0 and rung'[p] = 0 and at'[p] = Idle }

check Exclusion { always lone at.Critical }
check Progress { always eventually some at.Critical }
check Recoverable { always can eventually at[0] = Critical }

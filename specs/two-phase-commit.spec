// Two-phase commit: a coordinator commits a transaction only once every worker has prepared it.
// A message, once sent, can be read at any later time, or never.
const N = 4
type Worker = 1..N

enum Phase { Working, Prepared, Committed, Aborted }
enum Decision { Commit, Abort }

var phase: Worker -> one Phase
var votes: set Worker   // sent by the workers
var counted: set Worker // read by the coordinator
var decision: lone Decision

init {
  phase = Worker -> Working
  no votes and no counted and no decision
}

fair trans prepare[w: Worker] { phase[w] = Working and phase'[w] = Prepared and w in votes' }
trans refuse[w: Worker] { phase[w] = Working and phase'[w] = Aborted }

fair trans count[w: Worker] { no decision and w in votes - counted and w in counted' }
fair trans commit { no decision and counted = Worker and decision' = Commit }
trans abort { no decision and decision' = Abort }

fair trans obey[w: Worker] {
  phase[w] in Working + Prepared and some decision
  phase'[w] = (decision = Commit implies Committed else Aborted)
}

check Agreement { always (no phase.Committed or no phase.Aborted) }
check NoCommitWithoutVotes { always (some phase.Committed implies votes = Worker) }
check DecisionIsFinal { always (some decision implies decision' = decision) }

reach AllCommit { phase.Committed = Worker } expect 3 * N + 1 moves

// The protocol's known weakness: a prepared worker is stuck for as long as the coordinator is silent.
pred finished { phase[Worker] in Committed + Aborted }
check CanFinish { always can eventually finished }
check FinishesOnceDecided { always (some decision implies eventually finished) }
reach Blocked { some phase.Prepared and not enabled obey and not enabled commit and not enabled count } expect 2 moves

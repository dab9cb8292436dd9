// Lamport's two-phase commit, with N resource managers and one transaction manager.
const N = 8
type Manager = 0..N - 1

enum Status { Working, Prepared, Committed, Aborted }
enum Decision { Open, Commit, Abort }

var status: Manager -> one Status
var decision: Decision
var heard: set Manager

// The messages ever sent.
var prepared: set Manager
var announced: set Commit + Abort

init {
  all r: Manager | status[r] = Working
  decision = Open
  no heard
  no prepared
  no announced
}

trans hear[r: Manager] {
  decision = Open
  r in prepared
  r in heard'
}

trans commit {
  decision = Open
  heard = Manager
  decision' = Commit
  Commit in announced'
}

trans abort {
  decision = Open
  decision' = Abort
  Abort in announced'
}

trans prepare[r: Manager] {
  status[r] = Working
  status'[r] = Prepared
  r in prepared'
}

trans giveUp[r: Manager] {
  status[r] = Working
  status'[r] = Aborted
}

trans learnCommit[r: Manager] {
  Commit in announced
  status'[r] = Committed
}

trans learnAbort[r: Manager] {
  Abort in announced
  status'[r] = Aborted
}

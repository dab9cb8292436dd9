// Interchangeable atoms as indices and as values. The search sorts them, and its paths must still be real.
//! backends: explicit
sig Worker { var phase: one Phase, var waitsFor: lone Worker }
enum Phase { Idle, Waiting, Working }
var owner: lone Worker
var done: set Worker

init { Worker.phase = Idle and no waitsFor and no owner and no done }

trans take[w: Worker] { no owner and w.phase != Working and owner' = w and w.phase' = Working and no w.waitsFor' }
trans queue[w: Worker] { some owner and w.phase = Idle and w.waitsFor' = owner and w.phase' = Waiting }
trans leave[w: Worker] { owner = w and no owner' and w.phase' = Idle and w in done' }

check Exclusive { always lone phase.Working } for exactly 4 Worker
reach AllDone { done = Worker } for exactly 4 Worker expect 8 moves
reach Chain { some waitsFor.waitsFor.waitsFor } for exactly 4 Worker expect 8 moves

// The only behaviour needs five states to loop, and breaks the property in the second.
open util/ordering[Day]
sig Day {}
one sig Calendar { var today: one Day }
fact {
  Calendar.today = first
  always Calendar.today' = (Calendar.today = last implies first else Calendar.today.next)
}
short: check { always Calendar.today = first } for 5 Day, 3 steps //~ failed //~ report: bad prefix
known: check { always Calendar.today = first } for 5 Day, 3 steps expect 0 //~ report: bad prefix
long: check { always Calendar.today = first } for 5 Day, 5 steps expect 1

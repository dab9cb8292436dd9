// At most three cups, of which any number are cracked.
sig Cup {}
sig Cracked extends Cup {}
run {} for 3 expect 10 instances

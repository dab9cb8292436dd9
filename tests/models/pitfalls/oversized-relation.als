sig A { r: A -> A -> A -> A } //~ error: the limit is
run {} for 60 //~ fault

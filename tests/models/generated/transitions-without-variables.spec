trans idle {}

check { eventually deadlock } expect 1

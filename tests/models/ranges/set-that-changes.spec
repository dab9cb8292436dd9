// To leave a set that is no range is no step, whatever its atoms are.
var free: set 0..3
var picked: lone free
init { free = {1, 2} and no picked }
trans pick[k: 0..9] { picked' = k }
check Free { always picked in {1, 2} }

// The fact leaves `rest` enabled, so no run is fair to it.
fair trans rest {}
trans work {}
fact { always taken work }
run { always enabled rest } expect 0

package main

func Example() {
	main()
	// Output:
	// counted at 1.0.0:    voters [1 2 3], learners [], count 1
	// added a learner:     voters [1 2 3], learners [4], count 1
	// promoted it:         voters [1 2 3 4], learners [], count 1
	// node 1 stops: it was removed
	// removed the leader:  voters [2 3 4], learners [], count 1
	// counted at 1.1.0:    voters [2 3 4], learners [], count 11
	// replayed the log:    voters [2 3 4], learners [], count 11
	// added another:       voters [2 3 4], learners [5], count 11
	// node 5 stops: it has lost its log
	// removed it:          voters [2 3 4], learners [], count 11
	// node 5 stops: it was removed
	// it came back:        voters [2 3 4], learners [], count 11
}

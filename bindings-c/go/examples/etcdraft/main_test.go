package main

func Example() {
	main()
	// Output:
	// founded:             voters [1 2 3], learners []
	// added a learner:     voters [1 2 3], learners [4]
	// promoted it:         voters [1 2 3 4], learners []
	// removed the leader:  voters [2 3 4], learners []
	// restarted:           voters [2 3 4], learners []
	// added another:       voters [2 3 4], learners [5]
}

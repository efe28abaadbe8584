// Package load places partitions so that every broker is within a band of its
// share on up to five measures, for few bytes copied, and proves how few.
//
// The search is an augmented Lagrangian method. Each broker has a penalty for each
// measure, which is zero inside the band and quadratic outside it. A sweep lifts
// each partition out and puts it back where bytes copied plus added penalty are
// least. Between sweeps, multipliers shift the penalties by what is still outside
// the band, and those penalties grow steeper.
//
// The multipliers are prices. At any prices, letting every partition choose alone
// gives a lower bound on the bytes of every placement within the band: the floor.
// Each partition pays its bytes plus the prices, and the sum is lowered by what the
// band's limits are worth at those prices. The floor treats partitions as if they
// could be split. A test compares it with every possible plan of small clusters.
//
// So that few partitions change, a move also costs 1/2,000 of the mean replica, and a
// changed leader a tenth of that. Small clusters get slower searches and more of them,
// until one is within half a percent of the floor. Effort is counted in work, not time.
//
// Where racks, rules or unselected topics keep some brokers from the mean, the others
// are evened among themselves. A count may always be one of the two whole numbers
// nearest its share. A broker whose share is under half of the mean gets a band as
// wide as that of half the mean.
//
//   - problem.go is the input, and solve.go the way in. judge.go tells who ends outside the band.
//   - division.go, shares.go and band.go say what each broker may carry, and topics.go how much of one topic.
//   - penalty.go and costs.go say what a search pays.
//   - search.go holds one placement. sweep.go and trades.go improve it, with choice.go and order.go.
//   - multipliers.go runs one search, and attempts.go takes the best of several. greedy.go is a shortcut for disk alone.
//   - bound.go is the bound at given prices, and floor.go looks for the best prices.
//   - budget.go finds the narrowest band that a budget pays for.
//
// Equal problems have equal solutions, on any number of cores.
package load

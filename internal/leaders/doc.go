// Package leaders evens the brokers' bytes out by changing preferred leaders, and
// leaves their counts of leaders exactly as even as they were.
//
// Its unit is an exchange: leaderships handed on along a cycle of brokers, which
// changes no count, or along a path to a broker that leads one fewer, which swaps
// two counts. It is a local search, so it may stop outside a band that could be
// reached.
//
// The broker furthest outside the band gets the exchange that lowers the sum of the
// squared excesses most for each changed leader, until none is found. Shares are
// equal, except that none is less than a broker must send or more than it can. On
// small clusters, a test holds the search to nine in ten of the bands that exhaustive
// search reaches, with at most a quarter more changes.
//
//   - problem.go is the input, and band.go works out where each broker should end.
//   - graph.go keeps the leaderships that one broker could hand to another.
//   - search.go finds a broker's best exchange, and even.go makes them until none is left.
package leaders

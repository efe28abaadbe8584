// Package brokerindex numbers brokers from 0, so that what is kept for each fits in a
// slice. Planning looks up every replica's broker several times, and a map alone is too
// slow for that.
package brokerindex

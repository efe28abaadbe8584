// Package pace chooses each broker's rate for a run with the automatic throttle. It
// does no I/O, and never changes its input.
//
// [Watch.Next] compares two readings of the partitions that are not moving, and says
// for which brokers they are in trouble. [Rate.Next] is the policy: it takes that and
// what a broker's moves need, and returns the broker's rate with the reason for it.
//
// The policy is that of TCP's congestion control. A rate doubles until the first
// trouble, falls at once at trouble, and then rises slowly once it is near the rate that
// caused it.
package pace

// Package checks finds what speaks against a run, a move, a cancel or a change of
// settings. Each check is a function of what has been read, and does no I/O. The
// checks of a plan that need no executor are in package partitions.
package checks

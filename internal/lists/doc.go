// Package lists treats short lists without repeats, such as a partition's
// replicas, as sets. It scans them, so it does not suit long ones.
package lists

// Package cluster holds the words in which the executor and a cluster talk: what
// to read, settings, log directories and errors. A [View] is what one step has read.
//
// Package reassign exports most of these types under the same names, so their
// fields and methods are promises.
package cluster

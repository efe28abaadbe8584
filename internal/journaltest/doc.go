// Package journaltest races writers on journals, and checks with porcupine that what
// they saw could have come from one compare-and-swap register for each key.
package journaltest

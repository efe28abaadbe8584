// Package spell writes numbers and lists for people, the same way in the library's
// messages and in the programs' tables.
package spell

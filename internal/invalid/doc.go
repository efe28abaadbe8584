// Package invalid makes the errors that bad input causes, for every package of
// the module. Importers know them as partitions.ErrInvalid.
package invalid

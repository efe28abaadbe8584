package main

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// A budgetFlag is a number of bytes above zero, which to the library would mean no limit.
type budgetFlag int64

func (b *budgetFlag) String() string { return strconv.FormatInt(int64(*b), 10) }
func (*budgetFlag) Type() string     { return "SIZE" }

func (b *budgetFlag) Set(text string) error {
	bytes, err := partitions.ParseBytes(text)
	switch {
	case err != nil:
		return fmt.Errorf("%w; for no limit leave the flag out", err)
	case bytes < 1:
		return errors.New("give at least one byte; to copy nothing use --balance leaders, and for no limit leave the flag out")
	}
	*b = budgetFlag(bytes)
	return nil
}

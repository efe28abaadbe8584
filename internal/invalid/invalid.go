package invalid

import (
	"errors"
	"fmt"
)

// Err is matched by every error of this package.
var Err = errors.New("invalid input")

// Errorf returns an error that matches [Err] without repeating its text.
func Errorf(format string, args ...any) error { return message(fmt.Sprintf(format, args...)) }

type message string

func (m message) Error() string { return string(m) }
func (message) Unwrap() error   { return Err }

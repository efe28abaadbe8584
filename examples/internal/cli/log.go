package cli

import (
	"errors"
	"io"
	"log/slog"
	"strings"
)

// A logWriter is standard error as a JSON log. Whatever is written to it becomes a record.
type logWriter struct {
	*slog.Logger
	plain io.Writer
}

func (w logWriter) Write(text []byte) (int, error) {
	if message := strings.TrimSpace(string(text)); message != "" {
		w.Info(message)
	}
	return len(text), nil
}

// SetLogFormat makes Err write "text", or one "json" object to a line.
func (s *Streams) SetLogFormat(format string) error {
	if log, is := s.Err.(logWriter); is {
		s.Err = log.plain
	}
	switch strings.ToLower(format) {
	case "json":
		s.Err = logWriter{slog.New(slog.NewJSONHandler(s.Err, nil)), s.Err}
	case "text":
	default:
		return errors.New("use text or json")
	}
	return nil
}

// Log returns the logger behind Err, or nil if that takes text.
func (s Streams) Log() *slog.Logger {
	log, _ := s.Err.(logWriter)
	return log.Logger
}

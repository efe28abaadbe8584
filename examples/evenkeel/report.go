package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/assigner/report"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
)

// addReportFlag gives cmd the flag whose value goes to checkReport and saveReport.
func addReportFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "report", "", "write the plan's cost, warnings and brokers to `FILE`: .html for a reviewer, .md for a pull request or .json for a pipeline")
	cobra.CheckErr(cmd.MarkFlagFilename("report", "html", "md", "json"))
}

// checkReport refuses a --report that could not be written, or would replace a file
// of the source or one of the command's own, in which "-" is a standard stream.
func (a *app) checkReport(cmd *cobra.Command, path string, own ...string) error {
	if !cmd.Flags().Changed("report") {
		return nil
	}
	if reportWriter(path) == nil {
		return cli.Invalidf("--report takes a name that ends in .html, .md or .json, not %q", path)
	}
	if dir, err := os.Stat(filepath.Dir(path)); err != nil || !dir.IsDir() {
		return cli.Invalidf("--report %s: there is no directory %s; create it, or name another file", path, filepath.Dir(path))
	}
	existing, _ := os.Stat(path) // nil for a new file
	if existing != nil && existing.IsDir() {
		return cli.Invalidf("--report %s is a directory; name a file", path)
	}
	for _, other := range append(own, a.Source.SnapshotFile, a.Source.LogDirsFile, a.Source.CommandConfig, a.Traffic.RatesFile, a.RulesPath()) {
		if other != "" && sameFile(path, other) {
			return cli.Invalidf("--report %s would overwrite a file that this command reads or writes; name another file", path)
		}
	}
	in, _ := a.In.(*os.File)
	out, _ := a.Out.(*os.File)
	if isOpenOn(in, existing) || isOpenOn(out, existing) {
		return cli.Invalidf("--report %s is also this command's standard input or output; name another file", path)
	}
	return nil
}

// sameFile reports whether two paths name one file, which need not exist yet.
func sameFile(a, b string) bool {
	same := func(a, b string) bool {
		first, _ := os.Stat(a)
		second, _ := os.Stat(b)
		return os.SameFile(first, second)
	}
	return same(a, b) || filepath.Base(a) == filepath.Base(b) && same(filepath.Dir(a), filepath.Dir(b))
}

// isOpenOn reports whether a stream is the given file. Either may be nil.
func isOpenOn(stream *os.File, file os.FileInfo) bool {
	info, _ := stream.Stat()
	return os.SameFile(info, file)
}

// saveReport does nothing without a path. Its time is that of apply's default throttle.
func saveReport(path string, in report.Input) error {
	if path == "" {
		return nil
	}
	in.ThrottleBytesPerSec = reassign.DefaultThrottle
	return cli.SaveFile(path, func(w io.Writer) error { return reportWriter(path)(w, in) })
}

// reportWriter returns the form that a file's name asks for, or nil.
func reportWriter(path string) func(io.Writer, report.Input) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".html", ".htm":
		return report.WriteHTML
	case ".md":
		return report.WriteMarkdown
	case ".json":
		return func(w io.Writer, in report.Input) error {
			out := json.NewEncoder(w)
			out.SetIndent("", "  ")
			return out.Encode(in.Report)
		}
	}
	return nil
}

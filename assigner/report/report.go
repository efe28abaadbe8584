package report

import (
	_ "embed" // for the templates
	htmltemplate "html/template"
	"io"
	"sync"
	"text/template"

	"github.com/evenkeel-kafka/evenkeel/assigner"
	"github.com/evenkeel-kafka/evenkeel/partitions"
)

// Input is a valid plan, and what is known about it.
type Input struct {
	Snapshot partitions.Snapshot // the cluster before the plan
	Plan     partitions.Plan
	// Report is from [assigner.Result.Report], or from [assigner.Review].
	Report assigner.Report
	// Request is what the plan was made for, or as much of that as is known. It decides
	// the bands; see [assigner.Bands].
	Request assigner.Options
	// ThrottleBytesPerSec is the rate for each broker at which the plan's time is
	// worked out. With 0 or less, no time is given.
	ThrottleBytesPerSec int64
}

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.md.tmpl
	pageMarkdown string

	htmlTemplate = sync.OnceValue(func() *htmltemplate.Template {
		return htmltemplate.Must(htmltemplate.New("page").Funcs(htmltemplate.FuncMap{"charts": chartsOf}).Parse(pageHTML))
	})
	markdownTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{"text": markdownText, "cell": markdownCell}).Parse(pageMarkdown))
	})
)

// WriteHTML writes one page, which has no script and loads nothing. Equal input gives
// an equal page. Any error is w's.
func WriteHTML(w io.Writer, in Input) error {
	const moves, warnings = 15, 50
	return htmlTemplate().Execute(w, newPage(in, moves, warnings))
}

// WriteMarkdown writes the short form, which has no charts and no row for each broker,
// in GitHub's dialect. Any error is w's.
func WriteMarkdown(w io.Writer, in Input) error {
	const moves, warnings = 5, 10
	return markdownTemplate().Execute(w, newPage(in, moves, warnings))
}

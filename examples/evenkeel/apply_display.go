package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

const (
	// rateSpan covers several of the bursts in which throttled copies come.
	rateSpan  = time.Minute
	lineEvery = 30 * time.Second
	barSteps  = 1000
)

// A runDisplay shows an executor's events: a bar on a terminal, lines elsewhere.
type runDisplay struct {
	cli.Streams
	began   time.Time
	stepped bool

	shown   map[string]bool // warnings that the check has printed
	last    string          // the last warning, and reason for being blocked
	blocked string
	bar     *progressbar.ProgressBar
	samples []copySample
	lineAt  time.Time
}

type copySample struct {
	at     time.Time
	copied int64
}

func (a *app) newRunDisplay(shown map[string]bool) *runDisplay {
	return &runDisplay{Streams: a.Streams, began: time.Now(), lineAt: time.Now(), shown: shown}
}

func (d *runDisplay) show(e reassign.Event) {
	if e.Kind == reassign.EventProgress {
		d.progress(e.Progress)
		return
	}
	text, terminal := e.Message, cli.IsTerminal(d.Err)
	switch e.Kind {
	case reassign.EventStarted:
		text = "started, " + text
	case reassign.EventStalled:
		text = "no progress: " + text
	case reassign.EventEnded:
		if text != "" {
			text = ": " + text
		}
		text = string(e.State) + text
	default:
	}
	if e.ID.Topic != "" {
		text = e.ID.String() + ": " + text
	}
	routine := e.Kind == reassign.EventStarted || e.Kind == reassign.EventEnded && e.Message == ""
	if routine && terminal || d.shown[text] || text == d.last {
		delete(d.shown, text)
		return
	}
	d.close()
	d.last = text
	if routine || e.Kind == reassign.EventNote {
		d.Infof("%s", text)
	} else {
		d.Warnf("%s", text)
	}
}

func (d *runDisplay) progress(p reassign.Progress) {
	d.stepped = true
	if p.Finished || p.Partitions == 0 {
		return
	}
	if p.Blocked != "" && p.Blocked != d.blocked && p.Moving == 0 { // a running move has told its own stall
		d.close()
		d.Warnf("waiting: %s", p.Blocked)
	}
	d.blocked = p.Blocked
	now := time.Now()
	d.samples = append(d.samples, copySample{now, p.BytesCopied})
	for len(d.samples) > 2 && now.Sub(d.samples[0].at) > rateSpan {
		d.samples = d.samples[1:]
	}
	text := describeProgress(p)
	if span := now.Sub(d.samples[0].at); span >= 3*time.Second && p.Bytes > 0 {
		rate := max(0, float64(p.BytesCopied-d.samples[0].copied)/span.Seconds())
		text += ", " + render.Bytes(int64(rate)) + "/s"
		if left := float64(p.Bytes-p.BytesCopied) / rate; left < 1e8 {
			text += ", " + (time.Duration(left) * time.Second).String() + " left"
		}
	}
	if !cli.IsTerminal(d.Err) {
		if now.Sub(d.lineAt) >= lineEvery {
			d.lineAt = now
			d.Infof("%s", text)
		}
		return
	}
	if d.bar == nil {
		d.bar = cli.NewBar(d.Err, barSteps)
	}
	share := float64(p.Done+p.Undone) / float64(p.Partitions)
	if p.Bytes > 0 {
		share = float64(p.BytesCopied) / float64(p.Bytes)
	}
	const barColumns = 20
	if f, ok := d.Err.(*os.File); ok { // a line that wraps cannot be redrawn
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > barColumns {
			text = text[:min(len(text), width-barColumns)]
		}
	}
	d.bar.Describe(text)
	_ = d.bar.Set(min(barSteps-1, int(share*barSteps))) // a full bar would stop drawing; a failed write loses nothing
}

// close takes the bar off the screen.
func (d *runDisplay) close() { cli.ClearBar(d.Err, d.bar) }

func describeProgress(p reassign.Progress) string {
	text := fmt.Sprintf("%d/%d done", p.Done, p.Partitions)
	if p.Undone > 0 {
		text += fmt.Sprintf(", %d undone", p.Undone)
	}
	if p.Bytes > 0 {
		text += fmt.Sprintf(", %s of %s", render.Bytes(p.BytesCopied), render.Bytes(p.Bytes))
	}
	return text
}

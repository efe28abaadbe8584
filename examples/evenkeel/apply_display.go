package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/evenkeel-kafka/evenkeel/assigner/reassign"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/cli"
	"github.com/evenkeel-kafka/evenkeel/examples/internal/render"
)

const (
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
	lineAt  time.Time
}

func (a *app) newRunDisplay(shown map[string]bool) *runDisplay {
	return &runDisplay{Streams: a.Streams, began: time.Now(), lineAt: time.Now(), shown: shown}
}

func (d *runDisplay) show(e reassign.Event) {
	d.stepped = d.stepped || e.Kind == reassign.EventProgress
	if log := d.Log(); log != nil {
		d.log(log, e)
		return
	}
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

func (d *runDisplay) log(log *slog.Logger, e reassign.Event) {
	level := slog.LevelInfo
	if e.Kind == reassign.EventWarning || e.Kind == reassign.EventStalled || e.State == reassign.Failed || e.State == reassign.Different {
		level = slog.LevelWarn
	}
	if !d.shown[e.Message] {
		log.LogAttrs(context.Background(), level, cmp.Or(e.Message, string(e.State), string(e.Kind)), slog.Any("", e))
	}
	delete(d.shown, e.Message)
}

func (d *runDisplay) progress(p reassign.Progress) {
	if p.Finished || p.Partitions == 0 {
		return
	}
	if p.Blocked != "" && p.Blocked != d.blocked && p.Moving == 0 { // a running move has told its own stall
		d.close()
		d.Warnf("waiting: %s", p.Blocked)
	}
	d.blocked = p.Blocked
	now := time.Now()
	text := describeProgress(p)
	if p.BytesPerSec > 0 {
		text += fmt.Sprintf(", %s/s, %s left", render.Bytes(p.BytesPerSec), p.TimeLeft)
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

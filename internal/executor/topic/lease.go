package topic

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
	"github.com/evenkeel-kafka/evenkeel/internal/executor/journal"
)

const (
	// renewEvery is how often a holder writes its lease anew.
	renewEvery = 2 * time.Second
	// goodFor is how long a holder may act after it began its last renewal.
	goodFor = 10 * time.Second
	// lapsesAfter is how long another must have watched a lease stay unchanged to take it.
	// The difference from goodFor is the time that a request has to arrive.
	lapsesAfter = 20 * time.Second
	watchEvery  = 250 * time.Millisecond
)

// A Holder is who has a lease.
type Holder struct {
	User  string    `json:"user"`
	Host  string    `json:"host"`
	PID   int       `json:"pid"`
	Since time.Time `json:"since"` // by its own clock, and only for people
}

// String returns "ana@host-1, process 42, since 2026-01-02T15:04:05Z".
func (h Holder) String() string {
	return fmt.Sprintf("%s@%s, process %d, since %s", h.User, h.Host, h.PID, h.Since.Format(time.RFC3339))
}

// Self returns this process as a holder from now on.
func Self() Holder {
	h := Holder{User: strconv.Itoa(os.Getuid()), PID: os.Getpid(), Since: time.Now().UTC()}
	if current, err := user.Current(); err == nil { // a container's user may have no name
		h.User = current.Username
	}
	h.Host, _ = os.Hostname() // without one, the user and the process must do
	return h
}

// A lease is the stored document.
type lease struct {
	Holder
	ID string `json:"id"` // of one Lock
}

// Leases are the locks of a journal. They are safe for concurrent use.
type Leases struct {
	store journal.Storage

	mu      sync.Mutex
	held    map[string]*heldLease
	watched map[string]watch
}

// NewLeases returns the leases in a journal.
func NewLeases(store journal.Storage) *Leases {
	return &Leases{store: store, held: map[string]*heldLease{}, watched: map[string]watch{}}
}

// A watch is what this process has seen of someone else's lease.
type watch struct {
	version  string
	since    time.Time // when that version was first read
	renewed  bool      // it replaced one that had just been read, so its holder was alive then
	lastRead time.Time
}

func leaseKey(name string) string { return "lease-" + name }

func (l *Leases) load(ctx context.Context, name string) (found lease, version string, err error) {
	data, version, err := l.store.Load(ctx, leaseKey(name))
	if err == nil && version != "" {
		_ = json.Unmarshal(data, &found) // a lease that cannot be read has no name, and lapses like any other
	}
	return found, version, err
}

// Holder returns who has the lease, or nil. That process may have died.
func (l *Leases) Holder(ctx context.Context, name string) (*Holder, error) {
	found, version, err := l.load(ctx, name)
	if version == "" {
		return nil, err
	}
	return &found.Holder, nil
}

// look notes a read of the lease, and returns what is known of it.
func (l *Leases) look(name, version string, began time.Time) watch {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.watched[name]
	switch {
	case w.version != version:
		w = watch{version: version, since: time.Now(), renewed: w.version != "" && elapsed(w.lastRead) < goodFor}
	case elapsed(began) > 2*renewEvery: // the journal was out of reach, and so perhaps for the holder
		w.since, w.renewed = time.Now(), false
	}
	w.lastRead = time.Now()
	l.watched[name] = w
	return w
}

// Lock takes a lease. If another has it, Lock fails as soon as it sees that one
// renewed, and takes it over if it lapses. waiting is called once before it waits.
func (l *Leases) Lock(ctx context.Context, name string, waiting func(Holder)) (unlock func(), err error) {
	held := &heldLease{leases: l, name: name, lease: lease{Self(), rand.Text()}}
	for waited := time.Duration(0); ; waited += watchEvery {
		began := time.Now()
		found, version, err := l.load(ctx, name)
		if err != nil {
			return nil, err
		}
		switch w := l.look(name, version, began); {
		case version == "", found.ID == held.lease.ID, time.Since(w.since) >= lapsesAfter:
			err := held.write(ctx, version)
			if err == nil {
				return held.keep(ctx), nil
			}
			if !errors.Is(err, journal.ErrConflict) {
				return nil, err
			}
		case l.own(name) != nil, w.renewed && time.Since(w.since) < 2*renewEvery:
			return nil, fmt.Errorf("%w: %s", journal.ErrLocked, found.Holder)
		case waited == 2*renewEvery:
			waiting(found.Holder)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(watchEvery):
		}
	}
}

func (l *Leases) own(name string) *heldLease {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held[name]
}

// Check returns nil if this process has the lease, and will for ten seconds more. If it
// has lost it, the error matches [journal.ErrLocked].
func (l *Leases) Check(ctx context.Context, name string) error {
	held := l.own(name)
	if held == nil {
		return fmt.Errorf("%w: this process does not hold the lease", journal.ErrLocked)
	}
	_, err := held.version(ctx)
	if err == nil && elapsed(*held.renewedAt.Load()) > goodFor { // what was read may be out of date, and a write cannot be
		err = held.renew(ctx)
	}
	return err
}

// A heldLease is a lease that this process has taken.
type heldLease struct {
	leases    *Leases
	name      string
	lease     lease
	renewing  sync.Mutex
	renewedAt atomic.Pointer[time.Time] // when the last write that succeeded began
}

func (held *heldLease) write(ctx context.Context, version string) error {
	began := time.Now()
	data, err := json.Marshal(held.lease)
	if err == nil {
		_, err = held.leases.store.Save(ctx, leaseKey(held.name), data, version)
	}
	if err == nil {
		held.renewedAt.Store(&began)
	}
	return err
}

// version returns that of the lease, if it is still this process's.
func (held *heldLease) version(ctx context.Context) (string, error) {
	found, version, err := held.leases.load(ctx, held.name)
	switch {
	case err != nil || found.ID == held.lease.ID:
		return version, err
	case version == "":
		return "", cluster.Also(errors.New("this process's lease has lapsed, and another process has taken the run over since"), journal.ErrLocked)
	}
	return "", fmt.Errorf("%w: this process's lease has lapsed, and passed to %s", journal.ErrLocked, found.Holder)
}

func (held *heldLease) renew(ctx context.Context) error {
	held.renewing.Lock()
	defer held.renewing.Unlock()
	version, err := held.version(ctx)
	if err != nil {
		return err
	}
	return held.write(ctx, version)
}

// keep renews the lease until the function that it returns gives it up.
func (held *heldLease) keep(ctx context.Context) (unlock func()) {
	l, ctx := held.leases, context.WithoutCancel(ctx) // the holder cleans up after its context has ended
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[held.name] = held

	renewals, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for lost := false; !lost; {
			select {
			case <-renewals.Done():
				return
			case <-time.After(renewEvery):
				lost = errors.Is(held.renew(renewals), journal.ErrLocked) // Check reports other failures
			}
		}
	})
	return sync.OnceFunc(func() {
		stop()
		renewer.Wait()
		bounded, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		for err := journal.ErrConflict; errors.Is(err, journal.ErrConflict); { // a renewal may land late
			var version string
			version, err = held.version(bounded)
			if err == nil {
				_, err = l.store.Save(bounded, leaseKey(held.name), nil, version) // if that fails, the lease lapses
			}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.held[held.name] == held {
			delete(l.held, held.name)
		}
	})
}

package journal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/evenkeel-kafka/evenkeel/internal/executor/cluster"
)

// Errors of a journal. Package reassign documents them.
var (
	ErrConflict = errors.New("the journal was changed by another writer")
	ErrLocked   = errors.New("another apply is running on this cluster")
	ErrDamaged  = errors.New("the journal is damaged")
)

// ErrFailed is matched by every other failure to read or write a journal.
var ErrFailed = errors.New("the journal failed")

// Storage is the Journal of package reassign.
type Storage interface {
	Load(ctx context.Context, key string) (data []byte, version string, err error)
	Save(ctx context.Context, key string, data []byte, version string) (string, error)
}

// formatVersion is that of every document.
const formatVersion = 1

// A Document is one typed entry of a journal.
type Document[T any] struct {
	Value T

	store   *Store
	key     string
	version string
	stored  []byte // as it was loaded or last saved
	unsure  []byte // what a failed write may have stored instead
}

type envelope struct {
	Version  int             `json:"version"`
	Data     json.RawMessage `json:"data"`
	Checksum string          `json:"checksum"`
}

// Checksum is a short name for the data.
func Checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:10])
}

func encode[T any](value *T) ([]byte, error) {
	data, err := json.Marshal(value)
	return fmt.Appendf(nil, `{"version":%d,"data":%s,"checksum":%q}`, formatVersion, data, Checksum(data)), err
}

func decode[T any](stored []byte, value *T) error {
	var e envelope
	var data bytes.Buffer
	err := json.Unmarshal(stored, &e)
	switch {
	case e.Version > formatVersion:
		return fmt.Errorf("it has format version %d, from a newer evenkeel", e.Version)
	case err != nil:
		return err
	case e.Version != formatVersion || !bytes.HasPrefix(e.Data, []byte("{")):
		return errors.New("it is no journal")
	}
	if err := json.Compact(&data, e.Data); err != nil { // so that indenting a file does no harm
		return err
	}
	if e.Checksum != "" && e.Checksum != Checksum(data.Bytes()) {
		return errors.New("it does not match its checksum, which must be deleted after an edit by hand")
	}
	decoder := json.NewDecoder(&data)
	if e.Checksum == "" {
		decoder.DisallowUnknownFields()
	}
	return decoder.Decode(value)
}

// retry tries once more, at once, after a failure that may pass. A caller's loop of
// steps outwaits longer ones.
func retry(doing string, try func() error) error {
	err := try()
	if err != nil && !errors.Is(err, ErrConflict) && !cluster.Rejected(err) {
		err = try()
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrConflict), errors.Is(err, ErrDamaged):
		return fmt.Errorf("%s the journal: %w", doing, err)
	}
	return cluster.Retriable(cluster.Also(fmt.Errorf("%s the journal: %w", doing, err), ErrFailed))
}

// Open reads a document. One that does not exist has the zero value.
func Open[T any](ctx context.Context, s *Store, kind Kind[T]) (*Document[T], error) {
	d := &Document[T]{store: s, key: s.key(string(kind))}
	err := retry("read", func() (err error) {
		d.stored, d.version, err = s.storage.Load(ctx, d.key)
		return err
	})
	if err != nil {
		return nil, err
	}
	if d.version == "" {
		d.stored, err = encode(&d.Value)
		return d, err
	}
	if err := decode(d.stored, &d.Value); err != nil {
		return nil, d.damaged(err)
	}
	return d, nil
}

func (d *Document[T]) damaged(cause error) error {
	return fmt.Errorf("%w: %s: %v; repair it, or move it away and clear any throttles that its run has left", ErrDamaged, d.store.locate(d.key), cause)
}

// Save writes the value if it has changed. It returns nil only once the write is
// known to have landed.
func (d *Document[T]) Save(ctx context.Context) error {
	data, err := encode(&d.Value)
	if err != nil || bytes.Equal(data, d.stored) {
		return err
	}
	return retry("write", func() error {
		version, err := d.store.storage.Save(ctx, d.key, data, d.version)
		if errors.Is(err, ErrConflict) && bytes.Equal(d.unsure, data) { // perhaps with our own earlier try
			now, nowVersion, loadErr := d.store.storage.Load(ctx, d.key)
			if loadErr != nil || bytes.Equal(now, data) {
				version, err = nowVersion, loadErr
			}
		}
		switch {
		case err == nil:
			d.version, d.stored, d.unsure = version, data, nil
		case !errors.Is(err, ErrConflict):
			d.unsure = data
		}
		return err
	})
}

// Update changes a document that several processes write. If another gets in
// between, change is called again on the newer value.
func Update[T any](ctx context.Context, s *Store, kind Kind[T], change func(*T)) error {
	const tries = 20
	for try := 1; ; try++ {
		d, err := Open(ctx, s, kind)
		if err != nil {
			return err
		}
		change(&d.Value)
		if err := d.Save(ctx); !errors.Is(err, ErrConflict) || try == tries {
			return err
		}
	}
}

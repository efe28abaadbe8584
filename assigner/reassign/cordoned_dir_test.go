package reassign_test

import (
	"testing"

	"github.com/evenkeel-kafka/evenkeel/partitions"
)

func TestCordonedDirectory(t *testing.T) {
	check := func(b *bench, from, to int32, dir string) error {
		c := change(b.Add("a", 4096, from), to) // it begins in /a
		c.LogDirs = []string{dir}
		_, err := b.ex().Check(b.t.Context(), planOf(c), b.opts)
		return err
	}
	simulate(t, "takes no replica from another broker", func(b *bench) {
		b.Cordoned = map[int32][]string{1: {"/b"}}
		b.wantErr(check(b, 0, 1, "/b/"), partitions.ErrInvalid, "/b on broker 1 is cordoned")
		b.wantErr(check(b, 0, 1, "/a"), nil)
	})
	simulate(t, "takes none from its own broker", func(b *bench) {
		b.Cordoned = map[int32][]string{1: {"/b"}}
		b.wantErr(check(b, 1, 1, "/b"), partitions.ErrInvalid, "/b on broker 1 is cordoned")
	})
	simulate(t, "keeps what it has", func(b *bench) {
		b.Cordoned = map[int32][]string{1: {"/a"}}
		b.wantErr(check(b, 1, 1, "/a"), nil)
	})
}

package datadir

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"zklocks/internal/past"
	"zklocks/internal/wire"
	"zklocks/internal/znode"
)

func FuzzSnapshot(f *testing.F) {
	f.Add(readFile(f, "testdata/3.9.5/version-2/snapshot.5e"))
	f.Add(readFile(f, "testdata/3.8.0-snappy/version-2/snapshot.53.snappy"))
	f.Fuzz(func(t *testing.T, content []byte) {
		var plain io.Reader = bytes.NewReader(content)
		if unpacked, err := newSnappyReader(bytes.NewReader(content)); err == nil {
			plain = unpacked
		}
		if s, err := readSnapshot(t.Context(), plain, "/", nil); err == nil {
			s.tree.addPaths(new(changeList))
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add(logOf(createFrame(1, "/a", 1), deleteFrame(2, "/a")))
	f.Add(bytes.TrimRight(readFile(f, "testdata/3.9.5/version-2/log.60"), "\x00"))
	f.Fuzz(func(t *testing.T, content []byte) {
		options := Options{Dir: folderOf(t, map[string][]byte{"log.1": content})}
		if store, err := Open(t.Context(), options); err == nil {
			require.Empty(t, poll(t, store))
		}
		var last znode.EventKind
		if _, err := Events(t.Context(), options, past.Window{}, func(e *znode.Event) { last = e.Kind }); err == nil {
			require.Equal(t, znode.Tick, last)
		}
	})
}

// FuzzTransaction reaches what checksums keep from FuzzLog.
func FuzzTransaction(f *testing.F) {
	cursor := logCursor{dataFile: dataFile{path: "testdata/3.9.5/version-2/log.60"}}
	require.NoError(f, cursor.advance(f.Context(), func(x txn) bool {
		f.Add(int32(x.op), bytes.Clone(x.body))
		return true
	}, nil))
	snapshot := readFile(f, "testdata/3.9.5/version-2/snapshot.5e")
	f.Fuzz(func(t *testing.T, op int32, body []byte) {
		s, err := readSnapshot(t.Context(), bytes.NewReader(snapshot), "/", nil)
		require.NoError(t, err)
		x := txn{moment: moment{zxid: znode.Zxid(0x60)}, session: testSession, op: wire.Op(op), body: body}
		_ = s.tree.apply(x)
		_ = newLockNodes(Options{Root: "/"}).apply(x)
		s.tree.walk(func(dir, name string, n *node) { require.Same(t, n, s.tree.find(znode.Join(dir, name))) })
	})
}

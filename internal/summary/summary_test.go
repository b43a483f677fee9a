package summary

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/past"
)

type sample struct {
	Hour  int64
	At    time.Time
	None  []int
	Names map[string]int
	Bulk  []byte
}

func hours(count int) (parts []past.Part) {
	for hour := range int64(count) {
		window := past.Window{Since: time.Unix(hour*3600, 0), Until: time.Unix(hour*3600+3599, 0)}
		parts = append(parts, past.Part{Window: window, Key: "key"})
	}
	return parts
}

// sampler is a kind that counts its work.
type sampler struct {
	made atomic.Int64
	name string
	bulk int
}

func (s *sampler) kind() Kind[sample] {
	return Kind[sample]{Name: s.name, Make: func(_ context.Context, part past.Window) (*sample, error) {
		s.made.Add(1)
		made := &sample{Hour: part.Since.Unix() / 3600, At: part.Since, None: []int{}, Names: map[string]int{}, Bulk: make([]byte, s.bulk)}
		_, err := rand.Read(made.Bulk)
		return made, err
	}}
}

// all gives the summaries, and how many of them had to be made.
func (s *sampler) all(t *testing.T, cache *Cache, parts []past.Part) (all []*sample, made int) {
	t.Helper()
	s.made.Store(0)
	require.NoError(t, Each(t.Context(), cache, parts, s.kind(), func(part past.Part, summary *sample) error {
		require.Equal(t, part.Since.Unix()/3600, summary.Hour)
		all = append(all, summary)
		return nil
	}))
	require.Len(t, all, len(parts))
	return all, int(s.made.Load())
}

func (s *sampler) madeOf(t *testing.T, cache *Cache, parts []past.Part) int {
	t.Helper()
	_, made := s.all(t, cache, parts)
	return made
}

func TestASummaryIsMadeOnceAndIsTheSameWhenLoaded(t *testing.T) {
	dir, parts := filepath.Join(t.TempDir(), "summaries"), hours(20)
	parts[0].Key = ""
	var s sampler
	want, _ := s.all(t, nil, parts)
	for _, wantMade := range []int{20, 1} {
		got, made := s.all(t, NewCache(dir, UserLimit), parts)
		assert.Equal(t, want, got)
		assert.Equal(t, wantMade, made)
	}
	folder, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), folder.Mode().Perm())
	assert.Equal(t, os.FileMode(0o600), filesIn(dir)[0].Mode().Perm())

	parts[1].Key = "another"
	parts[2].Until = parts[2].Until.Add(-time.Microsecond)
	assert.Equal(t, 3, s.madeOf(t, NewCache(dir, UserLimit), parts))
	assert.Equal(t, 20, (&sampler{name: "another"}).madeOf(t, NewCache(dir, UserLimit), parts))
}

func TestABadFileCostsOnlyTime(t *testing.T) {
	dir, parts := t.TempDir(), hours(2)
	cache := NewCache(dir, UserLimit)
	var s sampler
	want, _ := s.all(t, cache, parts)
	first := idOf("", parts[0])
	path := filepath.Join(dir, first.fileName())
	good := readFile(path, maxSize)
	bad := [][]byte{
		readFile(filepath.Join(dir, idOf("", parts[1]).fileName()), maxSize),
		pack(first, []byte("no gob")),
		pack(first, make([]byte, maxSize+1)),
	}
	for at := 0; at < len(good); at += 7 {
		flipped := bytes.Clone(good)
		flipped[at] ^= 0xff
		bad = append(bad, good[:at], flipped)
	}
	for _, content := range bad {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		got, _ := s.all(t, cache, parts)
		require.Equal(t, want, got)
		require.Zero(t, s.madeOf(t, cache, parts), "it was replaced")
	}

	cannotBeMade := NewCache(filepath.Join(path, "below a file"), UserLimit)
	got, _ := s.all(t, cannotBeMade, parts)
	assert.Equal(t, want, got)

	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Mkdir(path, 0o700))
	assert.Equal(t, 1, s.madeOf(t, cache, parts))
	assert.Len(t, filesIn(dir), 1, "a write that failed leaves nothing")
}

func TestTheSummariesThatWereUsedLongestAgoGo(t *testing.T) {
	dir, parts, s := t.TempDir(), hours(12), sampler{bulk: 7 << 10}
	cache := NewCache(dir, 10*8<<10)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "notes"), make([]byte, 1<<20), 0o600))
	s.all(t, cache, parts[:10])
	for i, part := range parts[:10] {
		used := time.Unix(int64(1+i), 0)
		require.NoError(t, os.Chtimes(filepath.Join(dir, idOf("", part).fileName()), used, used))
	}
	s.all(t, cache, parts[:1])
	s.all(t, cache, parts[10:])
	assert.Len(t, filesIn(dir), 10)
	assert.Zero(t, s.madeOf(t, cache, append(parts[:1:1], parts[3:]...)))
	assert.FileExists(t, filepath.Join(dir, "notes"))
}

func TestADoubtedSummaryIsNotKept(t *testing.T) {
	dir := t.TempDir()
	kind := Kind[sample]{Make: func(ctx context.Context, _ past.Window) (*sample, error) {
		DoNotKeep(ctx)
		return &sample{}, nil
	}}
	require.NoError(t, Each(t.Context(), NewCache(dir, UserLimit), hours(2), kind, func(past.Part, *sample) error { return nil }))
	assert.Empty(t, filesIn(dir))
}

func TestEachLooksOnlyALittleAheadAndStopsAtAnError(t *testing.T) {
	var s sampler
	stop := errors.New("stop")
	ctx, progress := WithProgress(t.Context())
	err := Each(ctx, nil, hours(100), s.kind(), func(_ past.Part, summary *sample) error {
		assert.LessOrEqual(t, s.made.Load(), summary.Hour+1+mostAtOnce)
		if summary.Hour == 50 {
			return stop
		}
		return nil
	})
	require.ErrorIs(t, err, stop)
	assert.Equal(t, "50 100", fmt.Sprint(progress.Parts()))

	failing := Kind[sample]{Make: func(_ context.Context, part past.Window) (*sample, error) {
		return nil, fmt.Errorf("at %d", part.Since.Unix())
	}}
	assert.EqualError(t, Each(t.Context(), nil, hours(100), failing, nil), "at 0")
}

func FuzzFile(f *testing.F) {
	var i id
	cache := NewCache(f.TempDir(), UserLimit)
	_, err := new(sampler).kind().get(f.Context(), cache, hours(1)[0])
	require.NoError(f, err)
	for encoded := range cache.load(idOf("", hours(1)[0])) {
		f.Add(encoded)
		f.Add(pack(i, encoded))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if encoded, ok := unpack(i, data); ok {
			require.LessOrEqual(t, len(encoded), maxSize)
		}
		if encoded, ok := unpack(i, pack(i, data)); ok {
			require.True(t, bytes.Equal(data, encoded))
		}
		_, _ = decode[sample](data)
	})
}

func TestALastPartThatIsNeverKeptIsReadEarly(t *testing.T) {
	parts, lastBegun := hours(20), make(chan struct{})
	last := &parts[len(parts)-1]
	last.Key = ""
	kind := Kind[sample]{Make: func(_ context.Context, part past.Window) (*sample, error) {
		if part == last.Window {
			close(lastBegun)
		}
		return &sample{At: part.Since}, nil
	}}
	require.NoError(t, Each(t.Context(), nil, parts, kind, func(part past.Part, summary *sample) error {
		require.True(t, part.Since.Equal(summary.At))
		select {
		case <-lastBegun:
			return nil
		case <-time.After(time.Minute):
			return errors.New("the last part has not been begun")
		}
	}))
}

func TestKeepBothReadsEachPartOnceAndStopsWhenTheCacheIsFull(t *testing.T) {
	a, b, parts := &sampler{name: "a", bulk: 5000}, &sampler{name: "b"}, hours(40)
	keepBoth := func(cache *Cache) int {
		var together atomic.Int64
		require.NoError(t, KeepBoth(t.Context(), cache, parts, a.kind(), b.kind(), func(ctx context.Context, part past.Window) (*sample, *sample, error) {
			together.Add(1)
			made, err := a.kind().Make(ctx, part)
			return made, made, err
		}))
		return int(together.Load())
	}
	cache := NewCache(t.TempDir(), 1<<30)
	a.all(t, cache, parts[:10])
	assert.Equal(t, 30, keepBoth(cache))
	assert.Zero(t, keepBoth(cache))
	assert.Zero(t, a.madeOf(t, cache, parts)+b.madeOf(t, cache, parts))

	assert.Less(t, keepBoth(NewCache(t.TempDir(), 200<<10)), 15, "a small cache")
	assert.Less(t, keepBoth(NewCache(filepath.Join(os.DevNull, "cache"), 1<<30)), 15, "one that cannot be written")
}

package recording_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/recording"
	"zklocks/internal/search"
	"zklocks/internal/znode"
	"zklocks/model/modeltest"
)

var histories = flag.Int("histories", 12, "how many random histories to record") //nolint:gochecknoglobals // a test flag

// mostLag is the most by which a monitor of a history sees an event late. Events are about as far apart.
const mostLag = 40 * time.Millisecond

type span struct{ from, to time.Time }

func (s span) has(other span) bool { return !other.from.Before(s.from) && !other.to.After(s.to) }
func (s span) meets(other span) bool {
	return !other.to.Before(s.from) && !other.from.After(s.to)
}
func (s span) wider(by time.Duration) span { return span{s.from.Add(-by), s.to.Add(by)} }

// watcher is one monitor of a history.
type watcher struct {
	folder   *recording.Folder
	recorder *recording.Recorder
	lag      time.Duration
	// written is the time that its files have since it last resumed.
	written *span
}

// history is random traffic, and random accidents of the monitors that record it.
type history struct {
	*modeltest.Namespace
	t        *testing.T
	random   *rand.Rand
	dir      string
	watchers []*watcher
	// setBy is how far the monitors' clock has been set.
	setBy time.Duration

	open     []string
	attempts map[string]*span
	recorded []*span
	// twice has the times that the clock went through twice.
	twice []span
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{Namespace: modeltest.New(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), attempts: map[string]*span{}}
	h.Create(root, 0, "")
	h.Rescan(root)
	return h
}

func (h *history) now() time.Time { return h.Clock.Add(h.setBy) }

func (h *history) tell(w *watcher, events ...znode.Event) {
	for _, e := range events {
		e.Time = h.now().Add(w.lag)
		w.recorder.Apply(e)
	}
}

func (h *history) start() {
	w := &watcher{lag: time.Duration(h.random.Int64N(mostLag.Microseconds())) * time.Microsecond}
	w.folder = recording.NewFolder(h.dir, 1<<30, servers(), []string{root})
	h.t.Cleanup(w.folder.Close)
	w.recorder = recording.NewRecorder(h.Tree, recording.Options{Store: recording.SmallFiles(w.folder), Servers: servers(), Now: h.now})
	h.watchers = append(h.watchers, w)
	h.resume(w)
}

func (h *history) resume(w *watcher) {
	existing, _ := h.LockNodes()
	h.tell(w, append(existing, znode.Event{Kind: znode.Partial}, znode.Event{Kind: znode.Tick})...)
	h.beginSpan(w)
}

func (h *history) beginSpan(w *watcher) {
	w.written = &span{from: h.now().Add(w.lag)}
	h.recorded = append(h.recorded, w.written)
	h.flush(w)
}

func (h *history) flush(w *watcher) {
	h.tell(w, znode.Event{Kind: znode.Tick})
	w.recorder.Flush()
	w.written.to = h.now().Add(w.lag)
}

// work is traffic for about a second, of which the last events are not written yet.
func (h *history) work() {
	for _, w := range h.watchers {
		h.flush(w)
	}
	h.Pass(time.Duration(h.random.IntN(2000)) * time.Millisecond)
	for i := range 8 {
		h.Pass(time.Duration(1+h.random.IntN(30)) * time.Millisecond)
		var e znode.Event
		if len(h.open) > h.random.IntN(4) {
			at := h.random.IntN(len(h.open))
			e = znode.Event{Kind: znode.Deleted, Path: h.open[at]}
			h.open = slices.Delete(h.open, at, at+1)
			h.Delete(e.Path)
			h.attempts[e.Path].to = h.now()
		} else {
			session := znode.SessionID(len(h.attempts) + 1)
			path := h.Create(fmt.Sprintf("%s/job-%d/%s#", root, i%2, modeltest.MutexName), session, "10.0.0.1")
			e = znode.Event{Kind: znode.Created, Path: path, Known: true, Owner: session, Data: "10.0.0.1", Czxid: h.Stats[path].Czxid}
			h.open, h.attempts[path] = append(h.open, path), &span{from: h.now()}
		}
		for _, w := range h.watchers {
			h.tell(w, e)
			if i == 5 {
				h.flush(w)
			}
		}
	}
}

func (h *history) accident(setsClock bool) {
	if len(h.watchers) == 0 {
		h.start()
		return
	}
	i := h.random.IntN(len(h.watchers))
	w := h.watchers[i]
	files, _ := filepath.Glob(filepath.Join(h.dir, "2*.zkrec"))
	recent := files[max(0, len(files)-1-h.random.IntN(2))]
	other := filepath.Join(h.dir, fmt.Sprint([]string{"0", "kept"}[h.random.IntN(2)], "-", h.random.Uint32(), ".zkrec"))
	switch h.random.IntN(12) {
	case 0, 1:
		if len(h.watchers) < 3 {
			h.start()
		}
	case 2: // a restart
		h.flush(w)
		w.recorder.Close()
		h.watchers = slices.Delete(h.watchers, i, i+1)
		if h.random.IntN(2) == 0 {
			h.start()
		}
	case 3: // a kill
		h.watchers = slices.Delete(h.watchers, i, i+1)
	case 4: // a gap of no length
		h.flush(w)
		h.tell(w, znode.Event{Kind: znode.Gap, Reason: "the server restarted"})
		h.resume(w)
	case 5:
		data := contents(h.t, recent)
		require.NoError(h.t, os.WriteFile(other, data[:len(data)-h.random.IntN(2)*h.random.IntN(len(data)/4)], 0o600))
	case 6:
		require.NoError(h.t, os.Rename(recent, other))
	case 7:
		if setsClock {
			h.setClock(time.Duration(h.random.IntN(40)-25) * time.Second)
		}
	}
}

func (h *history) setClock(by time.Duration) {
	for _, w := range h.watchers {
		h.flush(w)
	}
	if by < 0 {
		h.twice = append(h.twice, span{h.now().Add(by), h.now()})
	}
	h.setBy += by
	for _, w := range h.watchers {
		w.recorder.PretendClockWasSet(h.now().Add(w.lag))
		h.beginSpan(w)
	}
}

// answer is what a window gave.
type answer struct {
	// ended has the attempts whose end was seen, and whole those whose start was too.
	ended, whole map[string]bool
	gaps         []span
}

func (h *history) reader() recording.Reader {
	return recording.Reader{Sources: []recording.Source{recording.Path(h.dir)}, Root: root}
}

func (h *history) ask(window span) answer {
	a := answer{ended: map[string]bool{}, whole: map[string]bool{}}
	created := map[string]bool{}
	profiler := profile.New(profile.Options{Observer: profile.Observer{Ended: func(attempt *profile.Attempt) {
		path := attempt.Lock + "/" + attempt.Node
		if !attempt.Lost {
			require.False(h.t, a.ended[path], "%s comes twice", path)
			a.ended[path], a.whole[path] = true, created[path]
		}
	}}})
	var now time.Time
	inGap := true
	a.gaps = []span{window}
	read, err := h.reader().Events(h.t.Context(), window.from, window.to, func(e *znode.Event) {
		profiler.Apply(*e)
		switch e.Kind {
		case znode.Existing, znode.Located, znode.Partial:
			return
		case znode.Created:
			require.False(h.t, created[e.Path], "%s is made twice", e.Path)
			created[e.Path] = true
		case znode.Gap:
			require.NotEmpty(h.t, e.Reason)
			a.gaps, inGap = append(a.gaps, span{e.Time, window.to}), true
		default:
			if inGap {
				a.gaps[len(a.gaps)-1].to, inGap = e.Time, false
			}
		}
		require.False(h.t, e.Time.Before(now), "time goes back")
		now = e.Time
	})
	if err != nil {
		require.Regexp(h.t, "in a gap|before the recording|after the recording", err.Error())
	}
	if a.gaps[0].to.Equal(window.from) {
		a.gaps = a.gaps[1:]
	}
	for _, part := range read.Twice {
		a.gaps = append(a.gaps, span{part.From, part.To})
	}
	return a
}

// check holds an answer against the truth.
func (h *history) check(window span, a answer) {
	for path, attempt := range h.attempts {
		lived := attempt.wider(mostLag)
		turnedBack := attempt.to.Before(attempt.from)
		if !attempt.to.IsZero() && !turnedBack && window.has(lived) && !slices.ContainsFunc(a.gaps, lived.meets) {
			hidden := slices.ContainsFunc(h.twice, lived.wider(time.Second).meets)
			require.True(h.t, a.whole[path] || hidden && len(a.gaps) > 0, "%s of %v is missing in %v", path, *attempt, window)
		}
		if a.ended[path] {
			require.True(h.t, window.wider(mostLag).has(span{attempt.to, attempt.to}), "%s is not of the window", path)
		}
	}
	for _, gap := range a.gaps {
		if slices.ContainsFunc(h.twice, gap.wider(6*time.Second).meets) {
			continue
		}
		for _, written := range h.recorded {
			// Two monitors that were both there for the last events can be lined up.
			require.False(h.t, written.has(gap.wider(2*mostLag)), "%v is no gap: a monitor wrote %v", gap, *written)
		}
	}
}

func (h *history) nodesAt(at time.Time) (nodes []string) {
	for path, attempt := range h.attempts {
		if !attempt.from.After(at) && (attempt.to.IsZero() || attempt.to.After(at)) {
			nodes = append(nodes, path)
		}
	}
	slices.Sort(nodes)
	return nodes
}

func shownBy(m *recording.Moment) (nodes []string) {
	m.Walk(func(dir, name string, stat znode.Stat, _ []byte) {
		if stat.Owner != 0 {
			nodes = append(nodes, znode.Join(dir, name))
		}
	})
	return nodes
}

func (h *history) checkMoments(all span, gaps []span, setsClock bool) {
	moving, err := h.reader().At(time.Time{})
	require.NoError(h.t, err)
	extent, err := h.reader().Extent()
	require.NoError(h.t, err)
	require.True(h.t, extent.To.Equal(moving.Moment()))
	for at := all.from.Add(time.Microsecond); at.Before(all.to); at = at.Add(time.Duration(h.random.IntN(3000)) * time.Millisecond) {
		opened, err := h.reader().At(at)
		_, seekErr := moving.Seek(h.t.Context(), at)
		instant := span{at, at}
		recorded := slices.ContainsFunc(h.recorded, func(s *span) bool { return s.has(instant) })
		require.True(h.t, err == nil || !recorded, err)
		require.Equal(h.t, err == nil, seekErr == nil)
		require.True(h.t, err != nil || span{extent.From, extent.To}.has(instant))
		if err != nil {
			require.True(h.t, slices.ContainsFunc(gaps, instant.meets), "the events have no gap at %v", at)
			continue
		}
		require.Equal(h.t, shownBy(opened), shownBy(moving))
		if truth := h.nodesAt(at); !setsClock && slices.Equal(truth, h.nodesAt(at.Add(-mostLag))) && h.isQuiet(span{at.Add(-mostLag), at}) {
			require.Equal(h.t, truth, shownBy(opened))
		}
	}
	for _, forward := range []bool{false, true} {
		for steps := 0; ; steps++ {
			require.Less(h.t, steps, 4*len(h.attempts)+100, "the steps go round")
			before := moving.Moment()
			_, err := moving.Step(h.t.Context(), forward)
			require.False(h.t, forward && moving.Moment().Before(before) || !forward && moving.Moment().After(before))
			if err != nil && strings.HasPrefix(err.Error(), "this is the") {
				break
			}
		}
	}
	require.True(h.t, extent.To.Equal(moving.Moment()))
}

func (h *history) isQuiet(s span) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(h.attempts)), func(a *span) bool {
		return s.has(span{a.from, a.from}) || s.has(span{a.to, a.to})
	})
}

func TestARecordingGivesOneAnswerHoweverItsFilesLie(t *testing.T) {
	for seed := range uint64(*histories) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			h, setsClock := newHistory(t, seed), seed%3 == 2
			h.start()
			for range 50 {
				h.work()
				h.accident(setsClock)
			}
			for _, w := range h.watchers {
				h.flush(w)
			}
			all := *h.recorded[0]
			for _, written := range h.recorded {
				if written.from.Before(all.from) {
					all.from = written.from
				}
				if written.to.After(all.to) {
					all.to = written.to
				}
			}
			all = all.wider(time.Second)
			whole := h.ask(all)
			h.check(all, whole)
			require.NotEmpty(t, whole.ended)
			for range 15 {
				from := all.from.Add(time.Duration(h.random.Int64N(all.to.Sub(all.from).Milliseconds())) * time.Millisecond)
				window := span{from, from.Add(time.Duration(h.random.IntN(20_000)) * time.Millisecond)}
				narrow := h.ask(window)
				h.check(window, narrow)
				for path, isWhole := range narrow.whole {
					require.True(t, whole.ended[path] || !isWhole, "only the narrow window %v has %s", window, path)
				}
			}
			h.checkMoments(all, whole.gaps, setsClock)
			_, err := search.Window(t.Context(), backendOf(h.dir, time.Time{}), root, past.Window{Since: all.from}, findings.Options{})
			require.NoError(t, err)
		})
	}
}

// The end of a gap is that of an event which came late, and its start that of the last answer, so they can be in any order.
func TestAGapOfNoLengthIsNamedAndPassed(t *testing.T) {
	for _, length := range []time.Duration{0, time.Microsecond, -time.Microsecond, -time.Millisecond} {
		w := newWorld(t).start(smallLimit)
		w.wait(10 * time.Second)
		for range 3 {
			w.send(znode.Event{Kind: znode.Gap, Reason: "the server restarted"})
			w.Pass(length)
			w.resume()
		}
		w.remove(w.queue(root+"/job", 1))
		w.wait(time.Second)
		attempts, gaps := replayAll(t, w.dir)
		assert.Len(t, attempts, 1)
		assert.Equal(t, []string{"the server restarted"}, slices.Compact(gaps))
	}
}

func TestTheOpenFileMayBeCopiedRenamedOrRemoved(t *testing.T) {
	for name, meddle := range map[string]func(file string) error{
		"copied": func(file string) error { return os.WriteFile(filepath.Dir(file)+"/0.zkrec", contents(t, file), 0o600) },
		"copied to the next number": func(file string) error {
			return os.WriteFile(file[:len(file)-len("2.zkrec")]+"3.zkrec", contents(t, file), 0o600)
		},
		"renamed":   func(file string) error { return os.Rename(file, filepath.Dir(file)+"/incident.zkrec") },
		"moved out": func(file string) error { return os.Rename(file, t.TempDir()+"/incident.zkrec") },
		"cut short": func(file string) error { return os.Truncate(file, 200) },
	} {
		w := newWorld(t).start(recording.MinSize)
		w.churn(1, 20)
		require.NoError(t, meddle(w.files()[0]))
		w.churn(2, 60)
		require.NoError(t, w.failure, name)
		attempts, gaps := replayAll(t, w.dir)
		assert.Equal(t, w.attempts, attempts, name)
		assert.Empty(t, gaps, name)
	}
}

func TestAnyWindowOfATimeThatCameTwiceSaysSo(t *testing.T) {
	h := newHistory(t, 1)
	h.start()
	h.Pass(20 * time.Minute)
	h.work()
	h.setClock(-10 * time.Minute)
	setTo := h.now()
	h.Pass(2 * time.Minute)
	h.work()
	for since, want := range map[time.Duration]bool{-time.Hour: true, time.Minute: true, 5 * time.Minute: false} {
		window := past.Window{Since: setTo.Add(since), Until: setTo.Add(max(since, 0) + 30*time.Second)}
		result, err := search.Window(t.Context(), backendOf(h.dir, time.Time{}), root, window, findings.Options{})
		require.NoError(t, err)
		assert.Equal(t, want, strings.Contains(fmt.Sprint(result.NotJudged()), "that time came twice"), result.NotJudged())
	}
}

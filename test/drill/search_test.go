package drill

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/engine"
	"zklocks/internal/examiner"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/recording"
	"zklocks/internal/search"
	"zklocks/internal/summary"
	"zklocks/internal/znode"
	"zklocks/model"
)

// record runs a plan beside a monitor's recorder, which is stopped for a while once if pauses is set.
func record(t *testing.T, plan *Plan, lasts time.Duration, pauses bool) (dir string, whole, gap past.Window) {
	w := newWorld(plan)
	defer w.close()
	dir, servers := t.TempDir(), []string{"zk1:2181"}
	watcher, folder := newWatcher(w), recording.NewFolder(dir, 1<<30, servers, []string{"/"})
	defer folder.Close()
	recorder := recording.NewRecorder(watcher.tree, recording.Options{Store: folder, Servers: servers, Now: w.clock.time})
	defer recorder.Close()
	listening := false
	listen := func() {
		existing, _ := watcher.tree.LockNodes()
		for i := range existing {
			existing[i].Time = w.clock.time()
		}
		recorder.Apply(append(existing, znode.Event{Kind: znode.Tick, Time: w.clock.time()})...)
		listening = true
	}
	w.server.listeners = append(w.server.listeners, func(n *node, e znode.Event) {
		if listening {
			recorder.Apply(w.asWatched(n, e))
		}
	})
	listen()
	whole.Since = w.clock.time()
	const gapLasts = 7 * time.Second
	gapAt := time.Duration(w.plan.Seed*7919%uint64(lasts/time.Second)) * time.Second
	for w.clock.now < lasts {
		w.clock.pass(time.Second)
		watcher.catchUp()
		watcher.tree.SetCensus(w.census(true))
		switch {
		case pauses && w.clock.now == gapAt:
			recorder.Apply(znode.Event{Kind: znode.Gap, Time: w.clock.time(), Reason: "the connection was lost"})
			listening, gap = false, past.Window{Since: w.clock.time(), Until: w.clock.time().Add(gapLasts)}
		case listening:
			recorder.Apply(znode.Event{Kind: znode.Tick, Time: w.clock.time()})
		case w.clock.now >= gapAt+gapLasts:
			listen()
		}
		recorder.Flush()
	}
	whole.Until = w.clock.time()
	return dir, whole, gap
}

// inShortParts cuts a recording every so often, as a drill is too short for many of its own parts.
type inShortParts struct {
	past.Source
	whole, gap past.Window
	every      time.Duration
	// version is part of each key.
	version int
}

type shortParts struct {
	past.Division
	parts []past.Part
}

func (p shortParts) Parts() []past.Part { return p.parts }

func (s inShortParts) Divide(ctx context.Context, scope past.Scope, window past.Window) (past.Division, error) {
	division, err := s.Source.Divide(ctx, scope, window)
	if err != nil {
		return nil, err
	}
	var cuts []past.Cut
	for at := s.whole.Since.Add(s.every); at.Before(s.whole.Until); at = at.Add(s.every) {
		cut := past.Cut{Until: at.Add(-time.Microsecond), Since: at}
		inGap := at.After(s.gap.Since.Add(-time.Second)) && at.Before(s.gap.Until.Add(time.Second))
		if window.Has(cut) && !inGap {
			cuts = append(cuts, cut)
		}
	}
	return shortParts{division, window.Split(cuts, func(i int) string { return fmt.Sprint(s.version, cuts[i]) })}, nil
}

// searchCase is a history, with a window and options of its own.
type searchCase struct {
	source  inShortParts
	window  past.Window
	options findings.Options
}

func newSearchCase(t *testing.T, seed uint64) searchCase {
	d, plan := dice{rand.New(rand.NewPCG(seed, 4))}, NewPlan(seed)
	dir, whole, gap := record(t, plan, (plan.Calm + d.span(6*time.Minute, 30*time.Minute)).Truncate(time.Second), d.oneIn(3))
	every := d.span(2*time.Minute, 30*time.Minute).Truncate(time.Millisecond)
	c := searchCase{source: inShortParts{Source: recording.New(dir, nil), whole: whole, gap: gap, every: every}, window: whole, options: defaultOptions()}
	if d.oneIn(2) {
		c.window.Since = whole.Since.Add(d.upTo(plan.Calm + time.Minute)).Truncate(time.Millisecond)
		c.window.Until = whole.Until.Add(-d.upTo(4 * time.Minute)).Truncate(time.Millisecond)
	}
	if d.oneIn(2) {
		c.options.LongHeld = d.span(time.Second, 20*time.Minute)
	}
	if area := plan.Services[0].Areas[0]; d.oneIn(4) && len(area.Tasks) > 0 {
		c.options.Ignore = model.Globs{area.Tasks[0].Steps[0].Lock.pathOf(0)}
	}
	return c
}

func (c *searchCase) search(t *testing.T, cache *summary.Cache) *search.Result {
	result, err := search.Window(t.Context(), engine.Past{Source: c.source, Summaries: cache}, "/", c.window, c.options)
	require.NoError(t, err)
	return result
}

func TestSearch(t *testing.T) {
	all, _ := seeds(*searches)
	for _, seed := range all {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newSearchCase(t, seed)
			t.Logf("parts of %v; %v; --long-held %v --ignore %v", c.source.every, c.window, c.options.LongHeld, c.options.Ignore)
			result := c.search(t, nil)
			t.Run("is the same whatever the cache has", func(t *testing.T) { c.checkCaches(t, result, rand.New(rand.NewPCG(seed, 5))) })
			t.Run("has the same summaries, made together or apart", c.checkSummaries)
			t.Run("finds what a look at every second does", func(t *testing.T) { c.checkShortcuts(t, result) })
		})
	}
}

func (c searchCase) checkCaches(t *testing.T, want *search.Result, random *rand.Rand) {
	dir := t.TempDir()
	cache := summary.NewCache(dir, 1<<30)
	other := c
	other.window, other.options = c.source.whole, findings.Options{LongHeld: time.Hour}
	other.search(t, cache)
	assert.Equal(t, want, c.search(t, cache), "with the summaries of another search")

	files, err := filepath.Glob(filepath.Join(dir, "*"))
	require.NoError(t, err)
	for _, file := range files {
		data, err := os.ReadFile(files[random.IntN(len(files))]) // most often it is another part's
		require.NoError(t, err)
		if len(data) > 0 && random.IntN(2) == 0 {
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
		}
		require.NoError(t, os.WriteFile(file, data[:len(data)-random.IntN(2)*len(data)/3], 0o600))
	}
	assert.Equal(t, want, c.search(t, cache), "with damaged ones")
	c.source.version++
	assert.Equal(t, want, c.search(t, cache), "with stale ones")
}

func (c searchCase) checkSummaries(t *testing.T) {
	read := func(together bool) (outlines []*engine.Outline, reports []profile.Report) {
		backend := engine.Past{Source: c.source, Summaries: summary.NewCache(t.TempDir(), 1<<30)}
		parts, err := backend.Parts(t.Context(), "/", c.window)
		require.NoError(t, err)
		if together {
			require.NoError(t, engine.Summarise(t.Context(), parts))
		}
		require.NoError(t, parts.Skim(t.Context(), examiner.ProfileOptions(), func(part *engine.SkimmedPart) error {
			outlines = append(outlines, part.Outline)
			return nil
		}))
		sum, err := parts.Profile(t.Context())
		require.NoError(t, err)
		return outlines, []profile.Report{sum.Report(profile.ByShape), sum.Report(profile.ByHost)}
	}
	wantOutlines, wantReports := read(false)
	outlines, reports := read(true)
	assert.Equal(t, wantOutlines, outlines)
	assert.Equal(t, wantReports, reports)
}

// checkShortcuts compares with one profiler that hears the whole window, and a look at each of its seconds.
func (c searchCase) checkShortcuts(t *testing.T, got *search.Result) {
	c.source.every = 1000 * time.Hour
	want, err := search.EverySecond(t.Context(), engine.Past{Source: c.source}, "/", c.window, c.options)
	require.NoError(t, err)
	t.Logf("%d looks in place of %d", got.Looks, want.Looks)
	assert.Equal(t, want.Gaps, got.Gaps)
	assert.Empty(t, lacking(got, want), "missed")
	assert.Empty(t, lacking(want, got), "made up")
}

// lacking lists the episodes of one result that another does not have at about the same time.
func lacking(in, of *search.Result) (missing []string) {
	for _, e := range of.Episodes {
		end := func(e *findings.Episode) time.Time { return cmp.Or(e.Closed, of.To) }
		isSame := func(other findings.Episode) bool {
			isNear := func(a, b time.Time) bool { return a.Sub(b).Abs() <= 2*time.Second }
			return other.ID() == e.ID() && other.Severity == e.Severity && isNear(other.Opened, e.Opened) && isNear(end(&other), end(&e))
		}
		if e.IsOfRates() { // it is of the last minutes, and a cut blurs those around it
			if end(&e).Sub(e.Opened) <= examiner.ProfileOptions().Window {
				continue
			}
			isSame = func(other findings.Episode) bool {
				return other.ID() == e.ID() && other.Opened.Before(end(&e)) && e.Opened.Before(end(&other))
			}
		}
		if !slices.ContainsFunc(in.Episodes, isSame) {
			missing = append(missing, fmt.Sprintf("\n@%s %s %s, %s: %s", e.Severity, e.Kind, e.Path, search.When(&e), e.Message))
		}
	}
	return missing
}

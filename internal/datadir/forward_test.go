package datadir_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/datadir"
	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/report"
	"zklocks/internal/search"
	"zklocks/internal/summary"
	"zklocks/internal/znode"
	"zklocks/model"
)

// openedFiles keeps the nodes that it opened last.
type openedFiles struct {
	datadir.Files
	nodes past.Nodes
}

func (f *openedFiles) Open(ctx context.Context, scope past.Scope, at time.Time, movable bool) (_ past.Nodes, err error) {
	f.nodes, err = f.Files.Open(ctx, scope, at, movable)
	return f.nodes, err
}

func rowsOf(tree *model.Tree, paths []string, withIdleTime bool) map[string]string {
	rows := map[string]string{}
	for _, path := range paths {
		if row, ok := tree.Row(path); ok {
			rows[path] = fmt.Sprint(row.Stat, row.Data, row.Type.Type, row.Below, row.Holders, row.Waiters)
			if withIdleTime {
				rows[path] += row.IdleSince.String()
			}
		}
	}
	return rows
}

func TestATreeThatGoesOnlyForwardIsLikeOneReadAnew(t *testing.T) {
	for seed := range uint64(6) {
		w := datadir.NewTraffic(t, seed, 3000, seed%2 == 1)
		random, files := rand.New(rand.NewPCG(seed, 1)), &openedFiles{Files: datadir.Files{Dir: w.Dir}}
		playhead, err := engine.Past{Source: files}.OpenPlayhead(t.Context(), "/l", w.First)
		require.NoError(t, err)
		gaps, mostForgotten := 0, 0
		for playhead.Moment().Before(w.Last) {
			to := playhead.Moment().Add(time.Duration(1+random.IntN(400)) * time.Millisecond)
			if err := playhead.Seek(t.Context(), to); err != nil {
				require.ErrorContains(t, err, "was skipped")
				gaps++
				continue // it has stopped at a transaction, which may be in the middle of a millisecond
			}
			anew := engine.Past{Source: files.Files, At: playhead.Moment()}
			tree := anew.NewTree("/l")
			require.NoError(t, anew.Load(t.Context(), tree))
			// A snapshot does not tell when a parent became empty.
			require.Equal(t, rowsOf(tree, w.Paths, gaps == 0), rowsOf(playhead.Tree(), w.Paths, gaps == 0), "seed %d", seed)
			mostForgotten = max(mostForgotten, datadir.Forgotten(files.nodes))
		}
		assert.EqualValues(t, seed%2, gaps)
		assert.Positive(t, mostForgotten)
	}
}

// ratedFiles claims a rate of transactions, unless that is zero, and counts the readings of the events.
type ratedFiles struct {
	datadir.Files
	rate     float64
	readings atomic.Int32
}

type ratedDivision struct {
	past.Division
	files *ratedFiles
}

func (f *ratedFiles) Divide(ctx context.Context, scope past.Scope, window past.Window) (past.Division, error) {
	division, err := f.Files.Divide(ctx, scope, window)
	return ratedDivision{division, f}, err
}

func (d ratedDivision) ReplayedPerSecond(ctx context.Context) (float64, error) {
	rate, err := d.Division.ReplayedPerSecond(ctx)
	return cmp.Or(d.files.rate, rate), err
}

func (d ratedDivision) Events(ctx context.Context, window past.Window, yield func(*znode.Event)) (past.Coverage, error) {
	d.files.readings.Add(1)
	return d.Division.Events(ctx, window, yield)
}

func TestBusyLogsAreReadOnceWithTheSameResult(t *testing.T) {
	for seed := range uint64(5) {
		length, isLong := znode.Zxid(12_000), seed == 4
		if isLong {
			length = 30_000 // so that the batches of events are lent more than once
		}
		w := datadir.NewTraffic(t, seed, length, seed%2 == 1)
		var window past.Window
		if seed >= 2 {
			window = past.Window{Since: w.First.Add(1500 * time.Millisecond), Until: w.Last.Add(-700 * time.Millisecond)}
		}
		searchAt := func(rate float64, wantReadings int) *search.Result {
			files := &ratedFiles{Files: datadir.Files{Dir: w.Dir}, rate: rate}
			result, err := search.Window(t.Context(), engine.Past{Source: files}, "/l", window, findings.Options{LongHeld: 2 * time.Second})
			require.NoError(t, err)
			assert.EqualValues(t, wantReadings, files.readings.Load())
			if isLong { // so many empty parents are not judged at every second
				result.Episodes = slices.DeleteFunc(result.Episodes, func(e findings.Episode) bool { return e.Kind == findings.Leak })
			}
			return result
		}
		got, want := searchAt(0, 1), searchAt(1, 2)
		assert.Len(t, got.Gaps, int(seed%2))
		assert.Equal(t, []any{want.From, want.To, want.Gaps, want.Attempts, want.Notices}, []any{got.From, got.To, got.Gaps, got.Attempts, got.Notices})
		assert.NotEmpty(t, episodeTimes(got))
		assert.Equal(t, episodeTimes(want), episodeTimes(got))
	}
}

func TestAReportOfBusyLogsKeepsNoOutlines(t *testing.T) {
	logs := datadir.HoursOfLogs(t, 1)
	keptAt := func(rate float64) int {
		cache := t.TempDir()
		backend := engine.Past{Source: &ratedFiles{Files: datadir.Files{Dir: logs}, rate: rate}, Summaries: summary.NewCache(cache, 1<<20)}
		_, err := report.FromPast(t.Context(), backend, "/l", past.Window{}, findings.Options{LongHeld: 2 * time.Minute})
		require.NoError(t, err)
		kept, err := os.ReadDir(cache)
		require.NoError(t, err)
		return len(kept)
	}
	profiles := keptAt(10_000)
	assert.Positive(t, profiles)
	assert.Equal(t, 2*profiles, keptAt(1))
}

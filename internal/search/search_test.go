package search

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/datadir"
	"zklocks/internal/engine"
	"zklocks/internal/examiner"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/search/searchtest"
	"zklocks/internal/znode"
)

func searchNight(t *testing.T, n *searchtest.Night, window past.Window) *Result {
	t.Helper()
	result, err := Window(t.Context(), n.Backend(), searchtest.Root, window, findings.Options{LongHeld: findings.DefaultLongHeld})
	require.NoError(t, err)
	return result
}

func kinds(result *Result) (all []string) {
	for _, e := range result.Episodes {
		all = append(all, fmt.Sprint(e.Severity, " ", e.Kind, " ", e.Path))
	}
	return all
}

func TestADeadlockOfSomeSecondsIsFoundInADay(t *testing.T) {
	n := searchtest.New(t)
	n.Wait(11 * time.Hour)
	a, b := n.Queue("/dlock/a", 1, "10.0.0.1"), n.Queue("/dlock/b", 2, "10.0.0.2")
	waitA, waitB := n.Queue("/dlock/b", 1, "10.0.0.1"), n.Queue("/dlock/a", 2, "10.0.0.2")
	formed := n.Clock
	n.Wait(6 * time.Second)
	n.Leave(waitA, a, waitB, b)
	ended := n.Clock
	n.Wait(13 * time.Hour)
	n.StopMonitor()

	result := searchNight(t, n, past.Window{Until: n.Clock})
	require.Len(t, result.Episodes, 1)
	found := result.Episodes[0]
	assert.Equal(t, findings.Deadlock, found.Kind)
	assert.WithinDuration(t, formed.Add(3*time.Second), found.Opened, time.Second)
	assert.WithinDuration(t, ended, found.Closed, time.Second)
	assert.False(t, found.OpenedEarlier)
	assert.Empty(t, result.Gaps)
}

func TestAnAllClearSaysIfTooLittleWasRecordedToShowASlowdown(t *testing.T) {
	for _, c := range []struct {
		recorded, searched time.Duration
		says               bool
	}{
		{5 * time.Minute, 5 * time.Minute, true},
		{5 * time.Minute, time.Minute, true},
		{20 * time.Minute, time.Minute, false},
		{5 * time.Hour, 5 * time.Hour, false},
	} {
		n := searchtest.New(t)
		n.Wait(c.recorded - 10*time.Second)
		n.Work("/dlock/a", 1, "10.0.0.1", 10, time.Second)
		n.StopMonitor()
		result := searchNight(t, n, past.Window{Since: n.Clock.Add(-c.searched), Until: n.Clock})
		result.Coverage.Limits = nil // unlike logs, a recording lacks the empty parents
		headline := result.Headline()
		assert.Contains(t, headline, "Nothing was wrong", "%+v", c)
		assert.Equal(t, c.says, strings.Contains(headline, "A slowdown would not show"), "%+v", c)
	}
}

func TestAHangIsJudgedByHoldsFromBeforeTheWindow(t *testing.T) {
	n := searchtest.New(t)
	n.Work("/dlock/a", 1, "10.0.0.1", 60, 40*time.Millisecond)
	n.Wait(time.Minute)
	since := n.Clock
	n.Wait(time.Minute)
	n.Queue("/dlock/a", 1, "10.0.0.1")
	hung := n.Clock
	n.Queue("/dlock/a", 2, "10.0.0.2")
	n.Wait(time.Minute)
	n.StopMonitor()

	result := searchNight(t, n, past.Window{Since: since, Until: n.Clock})
	require.Equal(t, []string{"warning long-held /dlock/a"}, kinds(result))
	assert.WithinDuration(t, hung.Add(15*time.Second), result.Episodes[0].Opened, time.Second)
	assert.Zero(t, result.Episodes[0].Closed)

	result = searchNight(t, n, past.Window{Since: hung.Add(30 * time.Second), Until: n.Clock})
	require.Len(t, result.Episodes, 1)
	assert.True(t, result.Episodes[0].OpenedEarlier)
	assert.Empty(t, result.Gaps)
}

func TestTimeThatWasNotRecordedIsNeverAnAllClear(t *testing.T) {
	n := searchtest.New(t)
	began := n.Clock
	n.Work("/dlock/a", 1, "10.0.0.1", 60, 40*time.Millisecond)
	holder, waiter := n.Queue("/dlock/a", 1, "10.0.0.1"), n.Queue("/dlock/a", 2, "10.0.0.2")
	n.Wait(time.Minute)
	n.StopMonitor()
	stopped := n.Clock
	n.Leave(holder, waiter)
	n.Wait(time.Hour)
	n.StartMonitor()
	restarted := n.Clock
	n.Work("/dlock/a", 1, "10.0.0.1", 60, 40*time.Millisecond)
	n.StopMonitor()

	result := searchNight(t, n, past.Window{Since: began.Add(-time.Hour), Until: n.Clock.Add(time.Hour)})
	want := [][2]time.Time{{began.Add(-time.Hour), began}, {stopped, restarted}, {n.Clock, n.Clock.Add(time.Hour)}}
	require.Len(t, result.Gaps, len(want))
	for i, gap := range result.Gaps {
		assert.WithinDuration(t, want[i][0], gap.From, time.Second)
		assert.WithinDuration(t, want[i][1], gap.To, time.Second)
	}
	require.Len(t, result.Episodes, 1)
	assert.True(t, result.Episodes[0].ClosedEarlier)

	result = searchNight(t, n, past.Window{Since: stopped.Add(time.Minute), Until: n.Clock})
	assert.Empty(t, result.Episodes)
	assert.False(t, result.Complete())
	assert.Contains(t, strings.Join(result.NotJudged(), " "), "Not judged: 59m")
}

func TestAnOpenWindowTellsTheTimeThatIsMissingAtItsEnd(t *testing.T) {
	for behind, gaps := range map[time.Duration]int{1500 * time.Millisecond: 0, 4 * time.Second: 1, 12 * time.Second: 1} {
		synctest.Test(t, func(t *testing.T) {
			n := searchtest.New(t)
			since := n.Clock
			n.Work("/dlock/a", 1, "10.0.0.1", 5, time.Second)
			n.Wait(time.Second)
			<-time.After(time.Until(n.Clock.Add(behind)))
			result := searchNight(t, n, past.Window{Since: since})
			require.Len(t, result.Gaps, gaps)
			if gaps > 0 {
				assert.Equal(t, behind, result.Gaps[0].To.Sub(result.Gaps[0].From))
				assert.Contains(t, result.NotJudged()[0], "cannot write")
			}
		})
	}
}

func TestEachLostLockIsListedOnce(t *testing.T) {
	n := searchtest.New(t)
	var lost []time.Time
	for range 3 {
		holder, waiter := n.Queue("/dlock/a", 1, "10.0.0.1"), n.Queue("/dlock/a", 2, "10.0.0.2")
		n.Wait(5 * time.Second)
		n.End(holder, znode.ExpiredSilent)
		lost = append(lost, n.Clock)
		n.Leave(waiter)
		n.Wait(time.Minute)
	}
	n.StopMonitor()
	result := searchNight(t, n, past.Window{Until: n.Clock})
	require.Len(t, result.Episodes, len(lost))
	for i, e := range result.Episodes {
		assert.Equal(t, findings.LostLock, e.Kind)
		assert.WithinDuration(t, lost[i], e.Opened, 0)
	}
}

func TestDataFilesEndWithTheFindingsOfTheirLastMoment(t *testing.T) {
	for _, sample := range []string{"3.4.14", "3.9.5"} {
		backend := engine.Past{Source: datadir.Files{Dir: "../datadir/testdata/" + sample}}
		options := findings.Options{LongHeld: time.Millisecond}
		result, err := Window(t.Context(), backend, "/", past.Window{}, options)
		require.NoError(t, err)
		assert.Empty(t, result.Gaps)
		tree := backend.NewTree("/")
		require.NoError(t, backend.Load(t.Context(), tree))
		var want, open []string
		for _, f := range examiner.New(examiner.Sources{Tree: tree}).Examine(options, examiner.AllRows).Findings {
			want = append(want, string(f.Kind)+" "+f.Shape)
		}
		for _, e := range result.Episodes {
			if e.Closed.IsZero() {
				open = append(open, string(e.Kind)+" "+e.Shape)
			}
		}
		require.NotEmpty(t, want)
		// Like a monitor, the search has also seen which of the empty parents were locks.
		assert.Subset(t, open, want)
	}
}

func TestARecordingWithoutEventsIsSearchedByItsPolls(t *testing.T) {
	n := searchtest.NewPolled(t)
	poll := func(seconds int) {
		for range seconds {
			n.Wait(time.Second)
		}
	}
	poll(100)
	nodes := []string{
		n.Queue("/dlock/a", 1, "10.0.0.1"), n.Queue("/dlock/b", 2, "10.0.0.2"),
		n.Queue("/dlock/b", 1, "10.0.0.1"), n.Queue("/dlock/a", 2, "10.0.0.2"),
	}
	poll(10)
	n.Leave(nodes...)
	ended := n.Clock
	poll(100)
	n.StopMonitor()
	result := searchNight(t, n, past.Window{Until: n.Clock})
	require.Len(t, result.Episodes, 1)
	assert.Equal(t, findings.Deadlock, result.Episodes[0].Kind)
	assert.WithinDuration(t, ended, result.Episodes[0].Closed, 2*time.Second)
	assert.Empty(t, result.Gaps)
	assert.Contains(t, strings.Join(result.NotJudged(), " "), "the recording has no events")
}

func TestALeaseWhoseIdEndsInDigitsIsNoSequenceNumber(t *testing.T) {
	n := searchtest.New(t)
	n.Create("/dlock/pool", 0, "3")
	n.Create("/dlock/pool/__lock__", 0, "")
	gate := n.Make("/dlock/pool/__lock__/0bbe978b74524d5397444a2e08cb5198__lock__#", 1, "batch-1")
	n.Make("/dlock/pool/0bbe978b74524d5397444a2100000000", 1, "batch-1")
	n.Leave(gate)
	n.Wait(5 * time.Second)
	n.StopMonitor()
	assert.Empty(t, kinds(searchNight(t, n, past.Window{Until: n.Clock})))
}

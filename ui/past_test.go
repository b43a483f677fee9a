package ui

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/search"
	"zklocks/model"
)

// oneHour is a history that ends at 03:00. It has a finding from 02:10 to 02:20 and a gap from 02:40 to 02:45,
// and at every moment the same lock.
type oneHour struct {
	t testing.TB
	// running counts the engines that have not been stopped.
	running *atomic.Int32
	// searchError, if set, is the result of every search.
	searchError error
}

func minutesAfterTwo(minutes int) time.Time {
	return time.Date(2026, 1, 2, 2, minutes, 0, 0, time.Local)
}

func (h oneHour) Rewind(ctx context.Context, _ time.Time) (*engine.Engine, Past, error) {
	n := newNamespace(h.t)
	n.queue("/dlock/job", "last-night", 9)
	past := replayed{n.tree, minutesAfterTwo(60)}
	n.tree.UpdateStatus(func(s *model.Status) { s.Recorded = true })
	h.running.Add(1)
	context.AfterFunc(ctx, func() { h.running.Add(-1) })
	return engine.Past{}.Start(ctx, n.tree), past, past.Seek(ctx, past.end)
}

func (oneHour) Extent(context.Context) (past.Window, error) {
	return past.Window{Since: minutesAfterTwo(0), Until: minutesAfterTwo(60)}, nil
}

func hangAt(path string, opened time.Time) findings.Episode {
	hang := findings.Finding{Kind: findings.LongHeld, Severity: findings.Warning, Path: path}
	return findings.Episode{Finding: hang, Opened: opened, Warned: opened, Worst: opened, Closed: opened.Add(10 * time.Minute)}
}

func (h oneHour) Search(_ context.Context, window past.Window) (*search.Result, error) {
	return &search.Result{
		From: window.Since, To: window.Until, Episodes: []findings.Episode{hangAt("/dlock/job\x1b[2J", minutesAfterTwo(10))},
		Gaps: []profile.Gap{{From: minutesAfterTwo(40), To: minutesAfterTwo(45)}},
	}, h.searchError
}

// Waiting has four clients wait during the finding.
func (oneHour) Waiting(context.Context, past.Window) (*profile.Trend, error) {
	return &profile.Trend{From: minutesAfterTwo(10), Step: 10 * time.Minute, All: []profile.Point{{Waiting: 40 * time.Minute}}}, nil
}

func (oneHour) WriteReport(context.Context, past.Window) (string, error) {
	return "/home/me/report.html", nil
}

func rewindable(t *testing.T, searchError error) (*driver, oneHour) {
	history := oneHour{t, new(atomic.Int32), searchError}
	n := relay(t)
	n.leak("/dlock/old")
	return n.open(func(o *Options) { o.History = history }), history
}

func TestTheLiveScreenRewindsAndReturns(t *testing.T) {
	d, history := rewindable(t, nil)
	assert.Contains(t, d.press("."), "This is the present")
	d.press("j", "Space", "g")
	assert.Regexp(t, `◀ PAST  \S+ ago, at 2026-01-02 02:57:59.000`, d.press("<<,"))
	assert.Regexp(t, `^job held .*last-night`, d.cursor())
	assert.Contains(t, d.screen(), "orphans not recorded")
	assert.Contains(t, d.footer(), "l live")
	for _, key := range []string{"R", "d", "D"} {
		assert.Contains(t, d.press(key), "Cannot: this is the past, where nothing is written; l returns to live.")
	}
	assert.Empty(t, d.writes())

	screen := d.press("l")
	assert.Contains(t, screen, "· live")
	assert.NotContains(t, screen, "PAST")
	assert.Regexp(t, `^job held .*beta`, d.cursor())
	assert.Contains(t, d.footer(), "delete 1 marked")
	d.until("the end of the past's engine", func() bool { return history.running.Load() == 0 })
}

// searched presses keys, and waits for the jumps and the searches that they lead to.
func (d *driver) searched(keys ...string) string {
	d.t.Helper()
	a := d.app
	for _, key := range keys {
		d.press(key)
		d.until("the end of the search", func() bool {
			isSearching := a.nav.jumps != 0 || a.place.survey.run != nil || a.place.timeline.stopReading != nil
			return !isSearching && a.mode == browsing{} && a.listIsCurrent() && len(a.typedAhead) == 0
		})
	}
	return d.screen()
}

func TestKeysJumpBetweenTheIncidentsAndGapsOfTheTimeline(t *testing.T) {
	d, _ := rewindable(t, nil)
	screen := d.searched("N")
	assert.Contains(t, screen, "at 2026-01-02 02:40:00.000")
	assert.Contains(t, screen, "A gap, in which nothing is known, for 5m.")
	assert.Regexp(t, `≤4.\d waiting ▁{8}▄█{8}▄▁{17}╱{4}▁{13} 1h\n +02:00:00 ─{8}▲━{9}─{16}●╱{5}─{12} 03:00:00`, screen)

	screen = d.searched("N")
	assert.Contains(t, screen, "at 2026-01-02 02:10:00.000")
	assert.Contains(t, screen, "[4 Findings]")
	assert.Contains(t, screen, `warning: long-held /dlock/job\x1b[2J, for 10m.`)
	assert.Contains(t, d.searched("N"), "No earlier incident is known. The past begins at 02:00:00.")
	assert.Contains(t, d.searched("n"), "at 2026-01-02 02:40:00.000")
	assert.Contains(t, d.press("e"), "Wrote a report of 02:00:00 to 03:00:00: /home/me/report.html")
	assert.Contains(t, d.searched("l", "NN"), "at 2026-01-02 02:10:00.000", "each press is one jump")
}

// slowToShow is a history whose finding is not there at once.
type slowToShow struct {
	oneHour
	then *namespace
}

func (h slowToShow) Rewind(ctx context.Context, _ time.Time) (*engine.Engine, Past, error) {
	past := replayed{h.then.tree, minutesAfterTwo(60)}
	return engine.Past{}.Start(ctx, h.then.tree), past, past.Seek(ctx, past.end)
}

func (slowToShow) Search(_ context.Context, window past.Window) (*search.Result, error) {
	episode := hangAt("/dlock/late", minutesAfterTwo(10))
	episode.Kind, episode.Shape = "stranded", episode.Path
	return &search.Result{From: window.Since, To: window.Until, Episodes: []findings.Episode{episode}}, nil
}

func TestAJumpSelectsItsFindingThoughThatShowsLate(t *testing.T) {
	history := slowToShow{oneHour{t: t}, newNamespace(t)}
	history.then.queue("/dlock/early", "web", 0)
	d := relay(t).open(func(o *Options) { o.History = history })
	d.searched("N")
	require.Contains(t, d.cursor(), "early")
	history.then.queue("/dlock/late", "web", 0)
	d.until("the cursor on the finding", func() bool { return d.refresh() != "" && strings.Contains(d.cursor(), "late") })
}

// busyHour has 48 clients wait, and 56 during the finding.
type busyHour struct{ oneHour }

func (busyHour) Waiting(context.Context, past.Window) (*profile.Trend, error) {
	trend := &profile.Trend{From: minutesAfterTwo(0), Step: 5 * time.Minute}
	for _, clients := range []int{48, 48, 56, 56, 48, 48, 48, 48, 0, 48, 48, 48} {
		trend.All = append(trend.All, profile.Point{Waiting: time.Duration(clients) * trend.Step})
	}
	return trend, nil
}

func TestSteadyWaitingDoesNotFillTheStrip(t *testing.T) {
	d := relay(t).open(func(o *Options) { o.History = busyHour{oneHour{t: t, running: new(atomic.Int32)}} })
	assert.Regexp(t, `4[78]-5[67] waiting ▂{8}.[▇█]{8}.▂{17}╱{4}▂{13} 1h`, d.searched("{"))
}

func TestAFailedSearchIsNotAQuietTimeline(t *testing.T) {
	d, _ := rewindable(t, errors.New("the file is damaged"))
	d.press("<")
	assert.NotContains(t, d.waitFor("No timeline: the file is damaged"), "●")
	assert.Contains(t, d.searched("N"), "Stopped: the file is damaged.")
}

// twoWeeks is oneHour with two weeks before it. Those have a short gap each hour, and a hang of its lock 3 and 12 days earlier.
type twoWeeks struct {
	oneHour
	// slow keeps a search of more than a day from ending until it is closed.
	slow chan struct{}
}

func daysEarlier(days int) time.Time { return minutesAfterTwo(30 - days*24*60) }

func (twoWeeks) Extent(context.Context) (past.Window, error) {
	return past.Window{Since: minutesAfterTwo(60 - 14*24*60), Until: minutesAfterTwo(60)}, nil
}

func (h twoWeeks) Search(ctx context.Context, window past.Window) (*search.Result, error) {
	if lengthOf(window) > 24*time.Hour {
		select {
		case <-h.slow:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	result := &search.Result{From: window.Since, To: window.Until}
	for _, days := range []int{12, 3} {
		if contains(window, daysEarlier(days)) {
			result.Episodes = append(result.Episodes, hangAt("/dlock/job", daysEarlier(days)))
		}
	}
	for at := window.Since.Add(time.Minute); at.Before(daysEarlier(1)); at = at.Add(time.Hour) {
		result.Gaps = append(result.Gaps, profile.Gap{From: at, To: at.Add(time.Second)})
	}
	return result, nil
}

func openTwoWeeks(t *testing.T, changes ...func(*Options)) (*driver, twoWeeks) {
	history := twoWeeks{oneHour{t: t, running: new(atomic.Int32)}, make(chan struct{})}
	return relay(t).open(append(changes, func(o *Options) { o.History = history })...), history
}

func TestTheTimelineZoomsFromAMinuteToTheWholePast(t *testing.T) {
	d, history := openTwoWeeks(t)
	close(history.slow)
	assert.Contains(t, d.press("}"), "This is the present")
	assert.Regexp(t, `(?s)PAST.* 4h\n +23:00:00 ─+● 03:00:00`, d.searched("{"))
	assert.Regexp(t, `1m\n +02:59:00 ─+● 03:00:00`, d.searched("}}}}"))
	assert.Regexp(t, `(?s)at 2026-01-02 02:59:59.000.* 02:59:00 ─+● 03:00:00.*< > 1s`, d.searched("<"))
	assert.Regexp(t, `▁+█ 14d\n +12-19 03:00 ╱+▲╱+▲╱+─+● 01-02 03:00`, d.searched("{{{{{{"))
	assert.Contains(t, d.searched("{"), "The timeline shows all that is known.")
	assert.Contains(t, d.searched("<"), "at 2026-01-01 14:59:59.000")
	assert.Contains(t, d.press("e"), "Wrote a report of 2025-12-19 03:00:00 to 2026-01-02 03:00:00")

	assert.Contains(t, d.searched("}}}", "NN"), "at 2025-12-21 02:30:00.000", "short gaps are passed over")
	assert.Regexp(t, `00:30:00 [─╱]+●━+[─╱]+ 04:30:00`, d.screen())
}

func TestKeysWorkWhileThePastIsSearched(t *testing.T) {
	d, history := openTwoWeeks(t)
	d.press("{{{{")
	unsearched := regexp.MustCompile(`searching… ·{40,}▁+█ 14d\n +12-19 03:00 ·{40,}─+● `)
	d.until("a day that is searched, and the rest not", func() bool { return unsearched.MatchString(d.screen()) })

	const waits = "Searching for the next incident… Esc cancels."
	assert.Contains(t, d.press("N"), waits)
	assert.Contains(t, d.press("2"), "[2 Tree]")
	assert.NotContains(t, d.press("Esc"), waits)
	assert.NotContains(t, d.press("N", ","), waits, "another move takes its place")
	assert.NotRegexp(t, "PAST|Searching", d.press("N", "l"))
	d.until("the end of the past's engine", func() bool { return history.running.Load() == 0 })

	assert.Contains(t, d.press("N"), waits)
	close(history.slow)
	assert.NotContains(t, d.waitFor("at 2025-12-30 02:30:00.000"), waits)
}

func TestALiveCardSaysHowOftenItHappenedBefore(t *testing.T) {
	history := twoWeeks{oneHour{t: t}, make(chan struct{})}
	n := newNamespace(t)
	n.queue("/dlock/job", "batch-3", 3)
	n.queue("/dlock/job", "batch-2", 2)
	d := n.open(func(o *Options) { o.History, o.Findings.LongHeld = history, time.Millisecond })
	d.waitFor("1 incident")
	assert.Zero(t, d.app.place.survey, "nothing is searched until a card shows")
	d.press("4")
	d.until("the search of a day", func() bool { return d.app.place.survey.precedents() != nil })
	assert.NotContains(t, d.refresh(), "not seen")
	close(history.slow)
	d.waitFor("before  2 times")
	assert.Regexp(t, `stuck behind batch-3 before 2 times in the 13d known of \S+, last at 2025-12-30 02:30 `, d.words())
	assert.NotContains(t, d.screen(), "more ─", "the whole card fits")
}

func TestAMadeUpPastIsMarked(t *testing.T) {
	d, history := openTwoWeeks(t, func(o *Options) { o.MadeUpUntil = minutesAfterTwo(0) })
	close(history.slow)
	assert.Regexp(t, `(?s)◀ PAST.* 4h ┄made up\n +23:00:00 ┄{39,40}─+● `, d.searched("{"))
	assert.Contains(t, d.searched("N"), "◀ MADE-UP PAST")
}

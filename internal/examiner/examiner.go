// Package examiner answers "what is wrong?" for doctor, the screen, the monitor, a search and a report.
// It gathers the evidence from every source at hand, and gives it to the checks of package findings.
package examiner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"zklocks/internal/findings"
	"zklocks/internal/profile"
	"zklocks/model"
)

// Sources are all that can tell of one namespace. Only Tree, which has the servers' lists too, is required.
type Sources struct {
	Tree *model.Tree
	// Heard gives the profiler of the events up to the tree's moment, or nil. It needs Options.Holds and ByShape.
	Heard func() *profile.Profiler
	// Past is the recording or the logs.
	Past Past
	// PastUnasked says that the operator did not name it, so that it must not slow down every look at a healthy server.
	PastUnasked bool
	// Patient allows it far more time to read.
	Patient bool
	// Compare asks each member of a live ensemble for the children of some directories. It may be nil.
	Compare func(ctx context.Context, dirs []string) model.Comparison
}

// ProfileOptions are those of a profiler for Sources.Heard, for a caller that needs no others.
func ProfileOptions() profile.Options {
	return profile.Options{By: []profile.Grouping{profile.ByShape}, Window: 5 * time.Minute, HeaviestOnly: true, Holds: true}
}

// Examiner examines one tree, at as many moments as it is asked. It is safe for concurrent use.
type Examiner struct {
	sources Sources
	// earlier is what has been read of the past, or nil.
	earlier   atomic.Pointer[earlier]
	slowdowns slowdowns

	mu     sync.Mutex
	series findings.Series
	// byShape is the profile of what was heard, which is costly to sum up. It is from profiled.
	byShape  profile.Report
	profiled *profile.Profiler
	// lossesUpTo, unless it is zero, is the end of the latest lost lock that was reported.
	lossesUpTo time.Time
	// toCompare is from the last look.
	toCompare findings.Queues
	compared  compared
}

// New returns an examiner that has not read the past yet. ReadPast or FollowPast does that.
func New(sources Sources) *Examiner { return &Examiner{sources: sources} }

// Depth says how much of the tree one look goes through.
type Depth uint8

// The depths.
const (
	AllRows Depth = iota
	// LocksOnly repeats what the last look at all rows found of empty parents, of which there may be millions.
	LocksOnly
)

// Examine judges the tree's present moment. It must not be called while the tree is being read.
func (e *Examiner) Examine(options findings.Options, depth Depth) findings.Report {
	e.mu.Lock()
	defer e.mu.Unlock()
	evidence := e.evidence()
	if !e.lossesUpTo.IsZero() {
		evidence.Holds.Lost = e.takeNewLosses(evidence.Holds.Lost)
	}
	report := e.series.Examine(e.sources.Tree, options, evidence, depth == AllRows)
	e.addComparison(&report)
	return report
}

// Blocking finds who waits for whom, on the same evidence.
func (e *Examiner) Blocking(options findings.Options) *findings.Blocking {
	e.mu.Lock()
	defer e.mu.Unlock()
	return findings.BlockingTree(e.sources.Tree, options, e.evidence())
}

// ReportLossesOnce has each lost lock after a time reported by only one look, and earlier ones by none.
func (e *Examiner) ReportLossesOnce(after time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lossesUpTo = after
}

func (e *Examiner) takeNewLosses(all []profile.Loss) []profile.Loss {
	losses := slices.DeleteFunc(slices.Clone(all), func(loss profile.Loss) bool { return !loss.Holder.Ended.After(e.lossesUpTo) })
	for i := range losses {
		if ended := losses[i].Holder.Ended; ended.After(e.lossesUpTo) {
			e.lossesUpTo = ended
		}
	}
	return losses
}

// evidence joins what was heard with what the past adds to it.
func (e *Examiner) evidence() (evidence findings.Evidence) {
	heard, now := e.heard(), e.now()
	evidence.Holds, evidence.Slowdowns = heard.Holds(), e.slowdownsNow().found
	evidence.ShortPast = isShort(heard)
	if past := e.earlier.Load(); past != nil {
		past.addTo(&evidence, now, e.isOffline())
	}
	switch {
	case heard != nil && !heard.Totals().Since.IsZero():
		// What was heard is the more recent, but at first it is only a moment.
		if recent := e.profileOf(heard, now); evidence.ByShape == nil || recent.From.Before(evidence.ByShape.From) {
			evidence.ByShape = recent
		}
	case e.sources.Heard != nil && evidence.ByShape == nil:
		evidence.Limits = append(evidence.Limits, model.Limit{Kind: findings.ContentionLimit, Text: "Not judged: contention, as no events were heard or recorded."})
	}
	return evidence
}

// isShort reports a profiler, which may be nil, that has heard too little to show a slowdown.
func isShort(profiler *profile.Profiler) bool {
	if profiler == nil {
		return true
	}
	totals := profiler.Totals()
	return totals.Since.IsZero() || totals.Until.Sub(totals.Since) < profile.LeastForSlowdown
}

func (e *Examiner) heard() *profile.Profiler {
	if e.sources.Heard == nil {
		return nil
	}
	return e.sources.Heard()
}

// profileOf sums up a profiler again once a tenth of its time is new, or ten seconds of it.
func (e *Examiner) profileOf(heard *profile.Profiler, now time.Time) *profile.Report {
	goodFor := min(e.byShape.To.Sub(e.byShape.From)/10, 10*time.Second)
	if heard != e.profiled || now.Sub(e.byShape.To) >= goodFor {
		e.byShape, e.profiled = heard.Lately(), heard
	}
	return &e.byShape
}

func (e *Examiner) now() (now time.Time) {
	e.sources.Tree.ReadWithin(model.OrphansNotNeeded, func(v model.View) { now = v.Now() })
	return now
}

func (e *Examiner) isOffline() bool { return e.sources.Tree.Status().Phase == model.Offline }

package search

import (
	"fmt"
	"slices"
	"time"

	"zklocks/internal/findings"
	"zklocks/internal/profile"
	"zklocks/internal/text"
	"zklocks/internal/when"
)

// Result is what a window held.
type Result struct {
	Root string
	// From and To are the window. Where that was left open, they are the ends of the source.
	From, To time.Time
	// Episodes are in the order in which they opened. LeftOut counts those that were too many to keep.
	Episodes []findings.Episode
	LeftOut  int
	// Gaps are the stretches from From to To that were not judged, in order. Each has an end.
	Gaps []profile.Gap
	// Attempts counts the attempts that ended in the window.
	Attempts int64
	// Looks counts the moments that were examined.
	Looks int
	// Coverage is what was and was not judged outside the gaps.
	Coverage findings.Coverage
	// Notices say what the source covers.
	Notices []string

	// nothingEarlier says that the source has nothing from before the window.
	nothingEarlier bool
}

// Worst is the highest severity, or Info if there are no findings.
func (r *Result) Worst() findings.Severity {
	worst := findings.Info
	for i := range r.Episodes {
		worst = max(worst, r.Episodes[i].Severity)
	}
	return worst
}

// Incidents groups the episodes, in the order in which they opened.
func (r *Result) Incidents() []findings.PastIncident { return findings.PastIncidents(r.Episodes) }

func (r *Result) sawLocks() bool { return r.Coverage.Locks > 0 || r.Attempts > 0 }

// Complete reports that some lock was judged, and that nothing which matters was left out.
func (r *Result) Complete() bool { return r.sawLocks() && len(r.NotJudged()) == 0 }

// Headline says what was judged. It is an all-clear only if there are no findings and the result is complete.
func (r *Result) Headline() string {
	span := fmt.Sprintf("under %s from %s to %s", text.Safe(r.Root), Time(r.From), Time(r.To))
	switch {
	case len(r.Episodes) > 0:
		found := text.Count(len(r.Episodes)+r.LeftOut, "finding")
		return fmt.Sprintf("%s in %s %s.", found, text.Count(len(r.Incidents()), "incident"), span)
	case !r.sawLocks():
		return fmt.Sprintf("No lock was seen %s, so none was judged.", span)
	case r.Complete():
		return r.Coverage.Qualify(fmt.Sprintf("Nothing was wrong %s.", span))
	}
	return fmt.Sprintf("No findings in what was judged %s.", span)
}

// namedGaps is how many gaps get a sentence of their own.
const namedGaps = 10

// NotJudged has a sentence for each stretch of time, and each kind of node, that was not judged.
func (r *Result) NotJudged() []string {
	var lines []string
	for _, gap := range r.Gaps[:min(len(r.Gaps), namedGaps)] {
		lines = append(lines, WordGap(gap))
	}
	if len(r.Gaps) > namedGaps {
		var total time.Duration
		for _, gap := range r.Gaps[namedGaps:] {
			total += gap.To.Sub(gap.From)
		}
		lines = append(lines, fmt.Sprintf("Not judged: %s, of %s in all.", text.Count(len(r.Gaps)-namedGaps, "more gap"), text.Elapsed(total)))
	}
	if r.LeftOut > 0 {
		lines = append(lines, fmt.Sprintf("Not listed: %s of the commonest kinds. A shorter window lists them.", text.Count(r.LeftOut, "later finding")))
	}
	return slices.Concat(lines, r.Coverage.NotJudged())
}

// WordGap says when a gap was, and why.
func WordGap(gap profile.Gap) string {
	if !gap.To.After(gap.From) {
		return fmt.Sprintf("Not judged in full from %s, as %s.", Time(gap.From), text.Safe(gap.Reason))
	}
	return fmt.Sprintf("Not judged: %s from %s, as %s.", text.Elapsed(gap.To.Sub(gap.From)), Time(gap.From), text.Safe(gap.Reason))
}

// When says from when to when a finding was there.
func When(e *findings.Episode) string {
	opened, closed := Time(e.Opened), Time(e.Closed)
	if e.OpenedEarlier {
		opened += " or earlier"
	}
	switch {
	case e.Closed.IsZero():
		return "From " + opened + ", and still there when last judged"
	case e.Closed.Equal(e.Opened):
		return "At " + opened
	case e.ClosedEarlier:
		return "From " + opened + " until some time in the gap before " + closed
	}
	return fmt.Sprintf("From %s to %s (%s)", opened, closed, text.Duration(e.Closed.Sub(e.Opened).Round(time.Second)))
}

// Times has the time of each of an incident's Cards: that of the whole, and those of the findings beneath it.
func Times(past *findings.PastIncident) []string {
	times := []string{When(&past.Span)}
	beneath := past.Episodes[len(past.Episodes)-len(past.Incident().Beneath()):]
	for i := range beneath {
		times = append(times, When(&beneath[i]))
	}
	return times
}

// Time writes a moment to the second.
func Time(t time.Time) string { return when.Format(t.Truncate(time.Second)) }

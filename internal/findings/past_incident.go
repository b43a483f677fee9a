package findings

import (
	"cmp"
	"slices"
	"time"
)

// PastIncident is the episodes of one fault.
type PastIncident struct {
	// Episodes has the cause first.
	Episodes []Episode
	// Span is the cause's episode, stretched from the first that opened to the last that closed.
	Span Episode
	// cause is the place of the cause among all episodes.
	cause int
	// warnedUntil is when its last warning or worse closed. It is zero if it has had none, or if one has not closed.
	warnedUntil time.Time
	hasWarned   bool
}

// Incident has the findings of the episodes, in the same order. The cards of those that have closed tell of them as past.
func (p *PastIncident) Incident() Incident {
	found := make([]Finding, len(p.Episodes))
	for i := range p.Episodes {
		e := &p.Episodes[i]
		found[i] = e.Finding
		if !e.Closed.IsZero() {
			found[i].describedAt = e.Worst
		}
	}
	return Incident{Findings: found}
}

// betweenLooks allows for the time from one look to the next: an episode that opens so soon after another has closed touches it.
const betweenLooks = 3 * time.Second

// PastIncidents groups the episodes that have the same Incident and overlap in time. Both are in the order in which they opened.
func PastIncidents(episodes []Episode) (incidents []PastIncident) {
	latest := map[string]int{}
	for i, e := range episodes {
		id := cmp.Or(e.Incident, e.Path)
		if e.Kind == contentionKind { // a busy lock has it all the time, before and after any fault
			id += "\x00" + string(e.Kind)
		}
		place, seen := latest[id]
		if !seen || !incidents[place].goesOnWith(&e) {
			place, latest[id] = len(incidents), len(incidents)
			incidents = append(incidents, PastIncident{Span: e, cause: i})
		}
		if e.Kind == Deadlock && e.Severity == Critical {
			// Its holds end one by one, and those that are left for a moment are no new fault. An unproven cycle may hide a hang.
			for _, lock := range e.Cycle {
				latest[lock] = place
			}
		}
		p := &incidents[place]
		p.add(e)
		if likeliestCauseFirst(&e.Finding, &episodes[p.cause].Finding) < 0 {
			p.cause = i
		}
	}
	for i := range incidents {
		p := &incidents[i]
		slices.SortStableFunc(p.Episodes, func(a, b Episode) int { return likeliestCauseFirst(&a.Finding, &b.Finding) })
		p.Span.Finding, p.Span.Worst = p.Episodes[0].Finding, p.Episodes[0].Worst
	}
	return incidents
}

// MarkCauses leaves IsCause set on one episode of each incident.
func MarkCauses(episodes []Episode) {
	incidents := PastIncidents(episodes)
	for i := range episodes {
		episodes[i].IsCause = false
	}
	for i := range incidents {
		episodes[incidents[i].cause].IsCause = true
	}
}

// goesOnWith reports an episode that overlaps it. A note that lasts for days does not make one incident of two warnings.
func (p *PastIncident) goesOnWith(e *Episode) bool {
	end := p.Span.Closed
	if e.Severity >= Warning && p.hasWarned {
		end = p.warnedUntil
	}
	return end.IsZero() || e.Opened.Sub(end) <= betweenLooks
}

// WarnedUntil is when the last of its warnings or worse closed, or zero if that was not seen.
func (p *PastIncident) WarnedUntil() time.Time { return p.warnedUntil }

func (e *Episode) outlasts(end time.Time) bool {
	return !end.IsZero() && (e.Closed.IsZero() || e.Closed.After(end))
}

func (p *PastIncident) add(e Episode) {
	p.Episodes = append(p.Episodes, e)
	if e.Severity >= Warning && (!p.hasWarned || e.outlasts(p.warnedUntil)) {
		p.hasWarned, p.warnedUntil = true, e.Closed
	}
	if span := &p.Span; e.outlasts(span.Closed) {
		span.Closed, span.ClosedEarlier = e.Closed, e.ClosedEarlier
	}
}

// likeliestCauseFirst orders findings that were made at different moments, so that several may have been the cause in their turn.
func likeliestCauseFirst(a, b *Finding) int {
	rank := func(f *Finding) int {
		switch {
		case f.IsCause:
			return 0
		case f.IsVictim():
			return 2
		}
		return 1
	}
	return cmp.Or(cmp.Compare(b.Severity, a.Severity), rank(a)-rank(b), MostHarmfulFirst(a, b))
}

package findings

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"zklocks/internal/profile"
	"zklocks/internal/text"
	"zklocks/internal/znode"
)

// Searched is what a search of the past found, and how far that can be trusted.
type Searched struct {
	From, To time.Time
	// Gaps were not judged. Episodes and Gaps are in the order of their starts.
	Gaps     []profile.Gap
	Episodes []Episode
	// Partial says that some episodes are not listed, or could not be found in this source.
	Partial bool
	// MadeUpUntil is the end of the demo's made-up past, or zero.
	MadeUpUntil time.Time
}

// Precedents tells how often a finding was there before. It never changes. A nil Precedents knows of no past.
type Precedents struct {
	searched Searched
	// incidents has, for each fault, one entry for each incident that had it.
	incidents map[fault][]precedent
}

// fault is what two findings must share to be the same thing happening again.
type fault struct {
	kind     Kind
	shapes   string
	isVictim bool
}

func faultOf(f *Finding) fault {
	if f.Cycle == nil {
		return fault{f.Kind, znode.Shape(f.Path), f.IsVictim()}
	}
	shapes := make([]string, len(f.Cycle))
	for i, lock := range f.Cycle {
		shapes[i] = znode.Shape(lock)
	}
	slices.Sort(shapes)
	return fault{kind: f.Kind, shapes: strings.Join(shapes, "\x00")}
}

// precedent is a fault's part in one incident. closed is zero if it was not seen to end.
type precedent struct {
	opened, closed time.Time
	session        znode.SessionID
}

// MayRecur reports a warning or worse of a kind that comes and goes. Only those are worth a search of the past.
func (f *Finding) MayRecur() bool {
	standing := []Kind{Leak, OversizedParent, ServersDisagree, "unreadable", "sequence-limit"}
	return f.Severity >= Warning && !slices.Contains(standing, f.Kind)
}

// NewPrecedents takes a search that ran with the options of the findings that will be asked about.
func NewPrecedents(searched Searched) *Precedents {
	p := &Precedents{searched: searched, incidents: map[fault][]precedent{}}
	for _, incident := range PastIncidents(searched.Episodes) {
		counted := map[fault]bool{}
		for i := range incident.Episodes {
			if e := &incident.Episodes[i]; e.MayRecur() && !counted[faultOf(&e.Finding)] {
				key := faultOf(&e.Finding)
				counted[key] = true
				p.incidents[key] = append(p.incidents[key], precedent{e.Opened, e.Closed, e.Session})
			}
		}
	}
	p.searched.Episodes = nil
	if gaps := searched.Gaps; len(gaps) > 0 && !gaps[0].From.After(searched.From) { // the source begins later
		p.searched.From, p.searched.Gaps = gaps[0].To, gaps[1:]
	}
	return p
}

// Recurrence is how often a finding's fault was there before it.
type Recurrence struct {
	// Times counts incidents, and is a lower bound if AtLeast is set. Last is when the latest of them began.
	Times   int
	AtLeast bool
	Last    time.Time
	// Since and Until are the span in which they were counted, and Judged is that less its gaps.
	Since, Until time.Time
	Judged       time.Duration
	// Shape is set if the count is of all locks of that shape, and not of one.
	Shape string
	// MadeUp says that the span has some of the demo's made-up past.
	MadeUp bool
}

// shortestCalm is the least past of which it is worth saying that it had no such incident.
const shortestCalm = time.Hour

// Before counts the incidents before a finding that was there at a moment. It is nil if there is nothing to say.
func (p *Precedents) Before(f *Finding, moment time.Time) *Recurrence {
	if p == nil || !f.MayRecur() {
		return nil
	}
	if !f.Lost.IsZero() {
		moment = f.Lost
	}
	began := moment.Add(-f.Held)
	r := &Recurrence{Since: p.searched.From, Until: moment, AtLeast: p.searched.Partial}
	r.MadeUp = r.Since.Before(p.searched.MadeUpUntil)
	for _, earlier := range p.incidents[faultOf(f)] {
		if p.precedes(earlier, f, began, moment) {
			r.Times++
			if earlier.opened.After(r.Last) {
				r.Last = earlier.opened
			}
		}
	}
	if r.Times == 0 && (r.AtLeast || p.judgedUntil(began) < shortestCalm) {
		return nil
	}
	r.Judged = p.judgedUntil(moment)
	if shape := znode.Shape(f.Path); shape != f.Path {
		r.Shape = shape
	}
	return r
}

// precedes tells an earlier incident from the finding's own, which the search may have found too.
func (p *Precedents) precedes(earlier precedent, f *Finding, began, moment time.Time) bool {
	otherSession := earlier.session != f.Session && earlier.session != 0 && f.Session != 0
	switch {
	case earlier.closed.IsZero():
		return otherSession && p.searched.To.Before(began)
	case otherSession:
		return moment.Sub(earlier.closed) > betweenLooks
	}
	return began.Sub(earlier.closed) > betweenLooks
}

func (p *Precedents) judgedUntil(moment time.Time) time.Duration {
	upTo := func(from, to time.Time) time.Duration { return max(0, min(to.Sub(from), moment.Sub(from))) }
	judged := upTo(p.searched.From, p.searched.To)
	for _, gap := range p.searched.Gaps {
		judged -= upTo(gap.From, gap.To)
	}
	return max(judged, 0)
}

// AddTo returns the findings of a moment, each with its Before.
func (p *Precedents) AddTo(found []Finding, moment time.Time) []Finding {
	found = slices.Clone(found)
	for i := range found {
		found[i].Before = p.Before(&found[i], moment)
	}
	return found
}

// AddToEpisodes gives each episode its Before, as of when it opened.
func (p *Precedents) AddToEpisodes(episodes []Episode) {
	for i := range episodes {
		opening := episodes[i].Finding
		opening.Held = max(0, opening.Held-episodes[i].Worst.Sub(episodes[i].Opened))
		episodes[i].Before = p.Before(&opening, episodes[i].Opened)
	}
}

// words is the card's line, such as "3 times in 7d, last at 2026-01-02 02:10 UTC".
func (r *Recurrence) words() string {
	if r == nil {
		return ""
	}
	count := text.Count(r.Times, "time")
	switch {
	case r.Times == 0:
		count = "not seen"
	case r.AtLeast:
		count = "at least " + count
	}
	if r.Shape != "" {
		count += " at any " + shortName(r.Shape)
	}
	whole := r.Until.Sub(r.Since)
	span := text.Duration(whole)
	if missesMuch := whole-r.Judged > max(whole/20, time.Minute); missesMuch {
		span = fmt.Sprintf("the %s known of %s", text.Duration(r.Judged), span)
	}
	if r.MadeUp {
		span += " (made up)"
	}
	if r.Times == 0 {
		return count + " in " + span
	}
	return count + " in " + span + ", last at " + r.Last.Local().Format("2006-01-02 15:04 MST")
}

// RecurrenceRecord is a Recurrence in JSON. Fields may be added, never renamed or removed.
type RecurrenceRecord struct {
	Times   int    `json:"times"`
	AtLeast bool   `json:"at_least,omitempty"`
	Last    string `json:"last,omitempty"`
	Since   string `json:"since"`
	Until   string `json:"until"`
	Judged  int64  `json:"judged_seconds"`
	Shape   string `json:"shape,omitempty"`
}

func (r *Recurrence) record() *RecurrenceRecord {
	if r == nil {
		return nil
	}
	return &RecurrenceRecord{
		Times: r.Times, AtLeast: r.AtLeast, Last: stamp(r.Last), Since: stamp(r.Since), Until: stamp(r.Until),
		Judged: int64(r.Judged.Seconds()), Shape: r.Shape,
	}
}

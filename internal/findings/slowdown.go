package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"zklocks/internal/profile"
	"zklocks/internal/text"
	"zklocks/internal/znode"
)

// Slowdown is about a shape. It has a Host or a Session if the holds of one have grown.
const Slowdown Kind = "slowdown"

// slowdowns finds the shapes that keep changing hands, but with far more waiting than usual.
// Those that wait for a slow inner lock, and those of one slow host, are one incident.
func (x *examination) slowdowns(others []Finding) (found []Finding) {
	if len(x.evidence.Slowdowns) == 0 {
		return nil
	}
	stuck := stuckShapes(others)
	slow := slices.DeleteFunc(slices.Clone(x.evidence.Slowdowns), func(s profile.Slowdown) bool {
		mayFollow := x.mayFollow(&s)
		followsHang := slices.ContainsFunc(others, func(f Finding) bool {
			return stuck[f.Shape] && mayFollow(f.Shape, x.view.Now().Add(-max(f.Held, f.Waited)))
		})
		return stuck[s.Shape] || stuck[s.Inner] || followsHang || x.options.Ignore.Cover(s.Lock)
	})
	x.guessInnerShapes(slow)
	for i := range slow {
		s, inner := &slow[i], innermost(slow, &slow[i])
		f, cause := x.slowdown(s), firstOfHost(slow, inner)
		if inner != s {
			f.Host, f.Session = "", 0
			f.setHeadline("%s {is|was} slow behind %s", s.Shape, inner.Shape)
			f.Why = x.slowdownFigures(s) + fmt.Sprintf(" Its holders seem to wait for %s, which is slow too.", s.Inner)
			f.Message = f.Why
			f.Advice = fmt.Sprintf("Cure %s first.", inner.Shape)
		}
		// The cause goes before what follows from it, such as a long queue at its own lock.
		f.Incident, f.order = cause.Lock, chainOrder{blocks: 1}
		if cause != s {
			f.order.place = 1
		}
		found = append(found, f)
	}
	return found
}

// stuckShapes have a holder that hangs. The waiting behind it is no sign of slow work, or of too much.
func stuckShapes(found []Finding) map[string]bool {
	stuck := map[string]bool{}
	for i := range found {
		switch f := &found[i]; {
		case f.Kind == LongHeld && (f.Severity >= Warning || f.GaveUp >= manyGaveUp), f.Kind == foreignChildKind:
			stuck[f.Shape] = true
		case f.Kind == Deadlock && f.Severity >= Warning:
			for _, lock := range f.Cycle {
				stuck[znode.Shape(lock)] = true
			}
		}
	}
	return stuck
}

// mayFollow returns a test of whether trouble at another shape may be the cause of a slowdown that has no culprit
// of its own. The two began at about the same time, and that shape has been seen nested in this one, at any depth.
func (x *examination) mayFollow(s *profile.Slowdown) func(shape string, began time.Time) bool {
	const aboutThen = 3 * time.Minute
	within := map[string]bool{s.Shape: true}
	for known := 0; s.Culprit == nil && known < len(within); {
		known = len(within)
		for nesting := range x.evidence.Holds.Nested {
			if within[nesting.Outer] {
				within[nesting.Inner] = true
			}
		}
	}
	return func(shape string, began time.Time) bool {
		return shape != s.Shape && within[shape] && s.Since.Sub(began).Abs() <= aboutThen
	}
}

// guessInnerShapes links a slowdown to that of a slow host where the locks between the two are not slow themselves.
func (x *examination) guessInnerShapes(slow []profile.Slowdown) {
	for i := range slow {
		s, mayFollow := &slow[i], x.mayFollow(&slow[i])
		isCause := func(other profile.Slowdown) bool { return other.Culprit != nil && mayFollow(other.Shape, other.Since) }
		if cause := slices.IndexFunc(slow, isCause); cause >= 0 && innermost(slow, s) == s {
			s.Inner = slow[cause].Shape
		}
	}
}

// innermost follows the nesting of slow shapes. It gives s itself if they seem to be nested in each other.
func innermost(slow []profile.Slowdown, s *profile.Slowdown) *profile.Slowdown {
	at := s
	for range slow {
		next := slices.IndexFunc(slow, func(other profile.Slowdown) bool { return other.Shape == at.Inner })
		if next < 0 {
			return at
		}
		at = &slow[next]
	}
	return s
}

// firstOfHost is the oldest slowdown that has the culprit of s, and waits for no other.
func firstOfHost(slow []profile.Slowdown, s *profile.Slowdown) *profile.Slowdown {
	for i := range slow {
		other := &slow[i]
		if s.Culprit != nil && other.Culprit != nil && slowHostName(other.Culprit) == slowHostName(s.Culprit) && innermost(slow, other) == other {
			return other
		}
	}
	return s
}

func slowHostName(h *profile.SlowHost) string { return cmp.Or(h.Host, "session "+h.Session.String()) }

func (x *examination) slowdown(s *profile.Slowdown) Finding {
	f := Finding{
		Kind: Slowdown, Severity: Warning, Path: s.Lock, Example: s.Lock, Shape: s.Shape, Count: x.locksLately(s.Shape),
		Command: x.options.command("profile", s.Lock, "--by", "host"),
	}
	var cause string
	switch culprit := s.Culprit; {
	case culprit != nil:
		name := slowHostName(culprit)
		f.Host, f.Session = culprit.Host, culprit.Session
		f.setHeadline("%s {is|was} slow: the holds of %s {have|had} grown", s.Shape, name)
		cause = fmt.Sprintf("%s holds it for %s on average, usually %s.", name, text.Elapsed(culprit.Hold), text.Elapsed(culprit.UsualHold))
		f.Advice = fmt.Sprintf("See what changed on %s: a deploy, its load, or what it calls under the lock.", name)
	case s.HoldsGrew:
		f.setHeadline("%s {is|was} slow: its holds {have|had} grown", s.Shape)
		cause = fmt.Sprintf("A hold takes %s on average, usually %s, and no one host stands out.", text.Elapsed(s.Now.Hold), text.Elapsed(s.Usual.Hold))
		f.Advice = "See what all its holders share: a deploy, a database, or ZooKeeper's own latency."
	default:
		f.setHeadline("%s {is|was} slow: more clients {seem|seemed} to want it", s.Shape)
		cause = fmt.Sprintf("Holds have changed little (%s, usually %s), so more clients came: %s attempts a minute, usually %s.",
			text.Elapsed(s.Now.Hold), text.Elapsed(s.Usual.Hold), rounded(s.Now.Attempts), rounded(s.Usual.Attempts))
		f.Advice = "See who the new clients are. If they are to stay, do less under the lock, or split it by key."
	}
	f.Why = x.slowdownFigures(s) + " " + cause
	f.Message = f.Why
	return f
}

func (x *examination) slowdownFigures(s *profile.Slowdown) string {
	lasted, before := text.Duration(x.view.Now().Sub(s.Since).Truncate(time.Minute)), text.Duration(s.Since.Sub(s.UsualFrom))
	if s.WaitingGrew {
		return fmt.Sprintf("For %s, clients have waited %s a minute in all; in the %s before, %s.",
			lasted, text.Elapsed(s.Now.Waiting), before, text.Elapsed(s.Usual.Waiting))
	}
	return fmt.Sprintf("For %s, %s attempts a minute have given up; in the %s before, %s.",
		lasted, rounded(s.Now.GaveUp), before, rounded(s.Usual.GaveUp))
}

func rounded(rate float64) string { return text.Number(int64(math.Round(rate))) }

// locksLately is how many locks of a shape were used in the last minutes, at least.
func (x *examination) locksLately(shape string) int {
	if byShape := x.evidence.ByShape; byShape != nil {
		if i := slices.IndexFunc(byShape.Rows, func(row profile.Row) bool { return row.Key == shape }); i >= 0 {
			return max(1, byShape.Rows[i].Locks)
		}
	}
	return 1
}

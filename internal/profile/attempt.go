package profile

import (
	"cmp"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. Only a transaction log tells SessionClosed and SessionExpired, and only that or a journal tells Removed.
const (
	// Open: it was not seen to end.
	Open           Outcome = "open"
	Released       Outcome = "released"
	GaveUp         Outcome = "gave_up"
	SessionClosed  Outcome = "session_closed"
	SessionExpired Outcome = "session_expired"
	Removed        Outcome = "removed"
	// SessionEnded: the servers' lists of sessions prove that its session had gone.
	SessionEnded Outcome = "session_ended"
)

// Unknown is the key of the sessions and hosts that could not be learned.
const Unknown = "unknown"

// Attempt is one lock node's life. At a semaphore it spans the node at the gate and the lease.
type Attempt struct {
	// Lock is the lock's path, Shape its znode.Shape, and Node the lock node's name.
	Lock, Shape, Node string
	Recipe            *recipe.Recipe
	Mode              recipe.Mode
	// Session is zero, and Host empty, if not learned. Label is what the node says of its owner.
	Session     znode.SessionID
	Host, Label string

	// Acquired is zero if it was never seen to hold, and Ended if it was not seen to end.
	Queued, Acquired, Ended time.Time
	// Until is the last moment at which it is known to have been there: Ended, the start of a gap or a stall, or now.
	Until   time.Time
	Outcome Outcome
	// OutcomeCertain is false for an end that a watch saw: a release, an expiry and a removal look alike there.
	OutcomeCertain bool
	// By removed it.
	By znode.SessionID
	// ReleasedBy is the user@host who had zklocks remove it, if a journal says so.
	ReleasedBy string

	// Contended: it had to wait for another.
	Contended bool
	// QueuedBefore: Queued is only when it was first seen.
	QueuedBefore bool
	// HeldBefore: Acquired is when it was first seen to hold, and it may have held for longer.
	HeldBefore bool
	// EndedBefore: Ended is only when its end was seen, after a stall.
	EndedBefore bool
	// Unjudged: the recipe does not tell whether it waits or holds.
	Unjudged bool
	// Doubtful: after a hole in the logs, lock nodes may be missing from its queue, so its role is a guess.
	Doubtful bool
	// Lost: it ended in a gap.
	Lost bool
	// Blocked is the waiting that its hold caused. Those who hold together share it evenly.
	Blocked time.Duration

	// passedOn is the part of Blocked during which its session waited elsewhere, in the end behind passedTo.
	passedOn time.Duration
	passedTo *Part
	// received is what other holders passed on to it.
	received time.Duration

	// waitedUntil stands for Acquired as the end of the wait, if HeldBefore.
	waitedUntil time.Time
	// queuedEarly and heldEarly say that it did so before the window.
	queuedEarly, heldEarly bool
	// queueLength is that of the queue once it had joined.
	queueLength int
	// hostMayChange: the servers have not said where its session connects from, and that would be the better host.
	hostMayChange bool
	// atCut is set if it was there when a part after a cut began.
	atCut *edge
}

// Held reports that it got the lock.
func (a *Attempt) Held() bool { return !a.Acquired.IsZero() }

// GaveUp reports that it ended while it waited, for whatever reason.
func (a *Attempt) GaveUp() bool { return !a.Ended.IsZero() && !a.Held() && !a.Unjudged }

// OutcomeWord is the outcome for people. It calls an end a release only if it was seen to be one.
func (a *Attempt) OutcomeWord() string {
	if a.Outcome == Released && !a.OutcomeCertain {
		return "ended"
	}
	return string(a.Outcome)
}

// RemovedBy names who removed it, for people.
func (a *Attempt) RemovedBy() string {
	if a.ReleasedBy != "" {
		return "zklocks release, " + a.ReleasedBy
	}
	return cmp.Or(a.By.String(), "the server")
}

// Who names the owner as well as it is known.
func (a *Attempt) Who() string { return cmp.Or(recipe.Who(a.Host, a.Label, a.Session), Unknown) }

// Wait is how long it waited. Unless exact, that is a lower bound.
func (a *Attempt) Wait() (d time.Duration, exact bool) {
	return between(a.Queued, a.waitEnd()), !a.QueuedBefore && !a.HeldBefore && !a.Unjudged && (a.Held() || a.endIsTimed())
}

func (a *Attempt) endIsTimed() bool { return !a.Ended.IsZero() && !a.EndedBefore }

// Hold is how long it held. Unless exact, that is a lower bound.
func (a *Attempt) Hold() (d time.Duration, exact bool) {
	if !a.Held() {
		return 0, false
	}
	return between(a.Acquired, a.Until), !a.HeldBefore && a.endIsTimed()
}

// SlowerThan reports that its wait and its hold together took longer than limit. It goes
// by the node's life, so the time for which the recipe does not tell one from the other counts too.
func (a *Attempt) SlowerThan(limit time.Duration) bool { return a.Until.Sub(a.Queued) > limit }

func (a *Attempt) waitEnd() time.Time {
	switch {
	case a.HeldBefore || a.Unjudged:
		return a.waitedUntil
	case a.Held():
		return a.Acquired
	}
	return a.Until
}

// between is never negative, though a new leader's clock may be behind the old one's.
func between(from, to time.Time) time.Duration { return max(0, to.Sub(from)) }

// Gap is a time in which events may be missing. To is zero while it lasts.
type Gap struct {
	From, To time.Time
	Reason   string
}

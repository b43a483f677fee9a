package profile

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

const (
	// SteadyTerm is how long a leader must last to end a Turnover.
	SteadyTerm = 2 * time.Minute
	// LongestShutdown is how long a process may go on using locks after it has left an election in order to stop.
	LongestShutdown = 30 * time.Second
	// longestHandOver is how long an election may be empty within a Turnover. That of a periodic job is empty for longer.
	longestHandOver = 5 * time.Second
	// A rolling restart of the candidates moves the lead once for each of them at most, and so may the restart
	// of each server, as some clients stand anew when they reconnect. It takes more changes than that to be many.
	changesPerCandidate, fewestChanges = 5, 12

	keptElections, keptWithdrawals = 10_000, 8
)

// Turnover is a run of changes of one election's leader, with no steady term in between.
type Turnover struct {
	Recipe *recipe.Recipe
	// From and To are the times of the first change and the latest.
	From, To time.Time
	Changes  int
	// Candidates is the most that stood at once.
	Candidates int
	// Expiries counts the terms that are known to have ended with the expiry of a session.
	Expiries int
	// StoodBefore is how long the leader that went first had been a candidate.
	StoodBefore time.Duration
	// Again says that the election had a long Turnover before this one.
	Again bool
}

// MeanTerm is the time from one change to the next.
func (t *Turnover) MeanTerm() time.Duration {
	return t.To.Sub(t.From) / time.Duration(max(t.Changes-1, 1))
}

// isLong reports more changes than restarts explain.
func (t *Turnover) isLong() bool {
	return t.Changes >= max(fewestChanges, changesPerCandidate*t.Candidates)
}

// Withdrawal is a candidate that left an election and has not stood again, and whose session was not seen to end.
type Withdrawal struct {
	Session znode.SessionID
	Host    string
	// Left is the latest that its node can have gone, and Stood the least that it had been there.
	Left  time.Time
	Stood time.Duration
	// Seen is the last time that its session had a node in any lock.
	Seen time.Time
}

// electionHistory is what outlasts the nodes of one election.
type electionHistory struct {
	lastTerm    term
	turnover    Turnover
	withdrawals []Withdrawal
}

// term is how a leader's hold ended.
type term struct {
	session    znode.SessionID
	ended      time.Time
	stood      time.Duration
	candidates int
	expired    bool
}

// electionHistories has those of the elections that a candidate left most recently. The zero value has none.
type electionHistories struct {
	byPath *simplelru.LRU[string, *electionHistory]
	// long has each election's latest long Turnover, so that listing them costs nothing for the other elections.
	long map[string]Turnover
	// seen has the sessions that have withdrawn most recently, with the last time that each left any queue.
	seen *simplelru.LRU[znode.SessionID, time.Time]
}

// find returns nil for an election that nobody has left.
func (all *electionHistories) find(path string) *electionHistory {
	if all.byPath == nil {
		return nil
	}
	history, _ := all.byPath.Peek(path)
	return history
}

func (all *electionHistories) findOrAdd(path string) *electionHistory {
	if all.byPath == nil {
		all.long = map[string]Turnover{}
		forget := func(path string, _ *electionHistory) { delete(all.long, path) }
		all.byPath, _ = simplelru.NewLRU(keptElections, forget) // it fails only for a size below 1
		all.seen, _ = simplelru.NewLRU[znode.SessionID, time.Time](keptElections, nil)
	}
	history, found := all.byPath.Get(path)
	if !found {
		history = new(electionHistory)
		all.byPath.Add(path, history)
	}
	return history
}

// noteSeen takes a time at which any session had a node.
func (all *electionHistories) noteSeen(session znode.SessionID, at time.Time) {
	if all.seen != nil && all.seen.Contains(session) {
		all.seen.Add(session, at)
	}
}

func (p *Profiler) followsTermsOf(e *entry) bool {
	return p.options.Holds && e.Recipe.Election && !e.Recipe.OnDemand && !e.Doubtful
}

// noteCandidateGone takes any attempt that has left its queue, or that was lost in a gap.
func (p *Profiler) noteCandidateGone(e *entry) {
	p.elections.noteSeen(e.Session, e.Until)
	if !p.followsTermsOf(e) {
		return
	}
	history, stood := p.elections.findOrAdd(e.Lock), between(e.Queued, e.Until)
	if e.Held() && !e.Lost {
		history.lastTerm = term{session: e.Session, ended: p.now, stood: stood, candidates: e.lock.size + 1, expired: e.LostLock()}
	}
	sessionEnded := e.Outcome == SessionClosed || e.Outcome == SessionExpired || e.Outcome == SessionEnded
	if e.Session == 0 || e.Recipe.NoWaiters {
		return
	}
	history.forgetWithdrawal(e.Session)
	if !sessionEnded {
		p.findHost(e)
		p.elections.seen.Add(e.Session, e.Until)
		history.withdrawals = history.withdrawals[max(0, len(history.withdrawals)-keptWithdrawals+1):]
		history.withdrawals = append(history.withdrawals, Withdrawal{Session: e.Session, Host: e.Host, Left: p.now, Stood: stood})
	}
}

func (h *electionHistory) forgetWithdrawal(session znode.SessionID) {
	h.withdrawals = slices.DeleteFunc(h.withdrawals, func(w Withdrawal) bool { return w.Session == session })
}

// noteNewLeader takes an attempt that has just acquired. One that finds a queue empty took the lead from nobody.
func (p *Profiler) noteNewLeader(e *entry) {
	if !p.followsTermsOf(e) || p.phase == restoring {
		return
	}
	history := p.elections.find(e.Lock)
	if history == nil || history.lastTerm.ended.IsZero() {
		return
	}
	last, run := history.lastTerm, &history.turnover
	history.lastTerm = term{}
	wasLeftEmpty := p.now.Sub(last.ended) > longestHandOver
	if wasLeftEmpty || p.now.Sub(run.To) >= SteadyTerm {
		*run = Turnover{Again: run.Again || run.isLong()}
	}
	tookOver := e.Contended || e.Recipe.NoWaiters && e.Session != last.session
	if wasLeftEmpty || !tookOver {
		return
	}
	if run.Changes == 0 {
		run.Recipe, run.From, run.StoodBefore = e.Recipe, p.now, last.stood
	}
	run.Changes++
	run.To, run.Candidates = p.now, max(run.Candidates, last.candidates)
	if last.expired {
		run.Expiries++
	}
	if run.isLong() {
		p.elections.long[e.Lock] = *run
		p.markNow()
	}
}

// listWithdrawals has those of the elections that are down to one candidate.
func (p *Profiler) listWithdrawals() map[string][]Withdrawal {
	withdrawals := map[string][]Withdrawal{}
	for path, l := range p.locks {
		if l.size > 1 {
			continue
		}
		if history := p.elections.find(path); history != nil && len(history.withdrawals) > 0 {
			withdrawals[path] = slices.Clone(history.withdrawals)
		}
	}
	if len(withdrawals) == 0 {
		return nil
	}
	hasNode := map[znode.SessionID]bool{}
	for _, e := range p.open {
		hasNode[e.Session] = true
	}
	for _, list := range withdrawals {
		for i := range list {
			if list[i].Seen, _ = p.elections.seen.Peek(list[i].Session); hasNode[list[i].Session] {
				list[i].Seen = p.now
			}
		}
	}
	return withdrawals
}

// preferRecent joins what two streams have of each election.
func preferRecent[T any](recent, earlier map[string]T) map[string]T {
	if len(earlier) == 0 {
		return recent
	}
	merged := maps.Clone(earlier)
	maps.Copy(merged, recent)
	return merged
}

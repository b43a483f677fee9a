package findings

import (
	"fmt"
	"slices"
	"time"

	"zklocks/internal/profile"
	"zklocks/internal/text"
	"zklocks/internal/when"
	"zklocks/model"
)

const (
	// LeaderFlapping is about an election that may be empty at the moment.
	LeaderFlapping Kind = "leader-flapping"
	// NoStandby names a session that has no node in the election.
	NoStandby Kind = "no-standby"
)

// flappingElections reports those whose lead changes more often than restarts explain, until a leader has lasted.
func (x *examination) flappingElections() (found []Finding) {
	for path, turnover := range x.evidence.Holds.Turnovers {
		if !x.hasReached(x.view.Now().Sub(turnover.To), profile.SteadyTerm) && !x.options.Ignore.Cover(path) {
			found = append(found, leaderFlapping(path, &turnover))
		}
	}
	return found
}

func leaderFlapping(path string, t *profile.Turnover) Finding {
	changes := fmt.Sprintf("%s in %s", text.Count(t.Changes, "time"), text.Duration(t.To.Sub(t.From)))
	f := Finding{Kind: LeaderFlapping, Severity: Warning, Path: path, Recipe: t.Recipe.Title}
	f.Headline = fmt.Sprintf("the lead of %s changed %s", path, changes)
	f.Advice = "Look in the candidates' logs for why each gives up the lead: an error as it takes over, or a lost connection."
	// Nobody takes turns this short on purpose with a recipe that is only ever an election.
	const shortestTurn = 10 * time.Second
	switch {
	case t.Expiries > t.Changes/2:
		f.Why = fmt.Sprintf("%s of the terms ended as the leader's session expired.", text.Number(t.Expiries))
		f.Advice = "Find why the leaders lose their sessions: crashes, long garbage collections, or a network fault."
	case wasSteadyBefore(t):
		f.Why = fmt.Sprintf("A term now lasts about %s, and the leader before had stood for %s.",
			text.Elapsed(t.MeanTerm()), text.Duration(t.StoodBefore))
	case !t.Recipe.ByPath && t.MeanTerm() < shortestTurn:
		f.Why = fmt.Sprintf("A term lasts about %s, which restarts do not explain.", text.Elapsed(t.MeanTerm()))
	default:
		f.Severity = Info
		f.Why = "It is not known to be steady otherwise, so its candidates may take turns on purpose."
		f.Advice += " If they take turns, leave it out with --ignore."
	}
	f.Message = fmt.Sprintf("The lead changed %s, up to %s (%s). %s", changes, when.Format(t.To), t.Recipe.Title, f.Why)
	return f
}

// wasSteadyBefore tells a fault from candidates that have always taken turns, as those of a LeaderSelector may.
// Their nodes last for one round, and some turns are long.
func wasSteadyBefore(t *profile.Turnover) bool {
	const rounds = 20
	round := t.MeanTerm() * time.Duration(t.Candidates)
	longTurnsAreAHabit := t.Again && t.Recipe.ByPath
	return t.StoodBefore >= max(time.Minute, rounds*round) && !longTurnsAreAHabit
}

// loneLeaders reports those that were left alone by candidates whose sessions live on. After a scale-down they have ended.
func (x *examination) loneLeaders(coverage *Coverage) (found []Finding) {
	var unknown []string
	for path, withdrawals := range x.evidence.Holds.Withdrawals {
		n := x.view.Find(path)
		if n == nil || x.ignored(n) {
			continue
		}
		lock := x.view.Lock(n)
		if lock == nil || !lock.Recipe().Election || len(lock.Queue()) != 1 {
			continue
		}
		standbys := x.formerStandbys(lock, withdrawals)
		if living := slices.DeleteFunc(slices.Clone(standbys), x.mayHaveEnded); len(living) > 0 {
			found = append(found, x.noStandby(path, lock, living))
		} else if len(standbys) > 0 && x.view.Now().Sub(standbys[len(standbys)-1].Left) < x.options.LongHeld {
			unknown = append(unknown, path)
		}
	}
	if len(unknown) > 0 && !x.view.Census().Complete {
		coverage.Note("standbys gone", fmt.Sprintf(
			"Not judged: %s whose standbys have left (%s). Only cons tells that from a scale-down.",
			text.Count(len(unknown), "election"), text.Safe(slices.Min(unknown))))
	}
	return found
}

// rejoinTime is how long a candidate may be away, and how long it must have stood to count as a standby.
func (x *examination) rejoinTime() time.Duration { return min(slowestFailover, x.options.LongHeld) }

func (x *examination) formerStandbys(lock *model.Lock, withdrawals []profile.Withdrawal) []profile.Withdrawal {
	// The servers are asked for their clients more often than this while somebody leads.
	const freshCensus = 6 * time.Second
	return slices.DeleteFunc(slices.Clone(withdrawals), func(w profile.Withdrawal) bool {
		onlyTried := w.Stood < x.rejoinTime()
		return onlyTried || w.Session == lock.Queue()[0].Session || !x.hasReached(x.view.Now().Sub(w.Left), max(x.rejoinTime(), freshCensus))
	})
}

// mayHaveEnded is false for a session that a server lists, or that still uses locks. One that shuts down does so for a while.
func (x *examination) mayHaveEnded(w profile.Withdrawal) bool {
	const lately = 2 * time.Minute
	_, connected := x.view.Census().Connections[w.Session]
	usesLocks := w.Seen.Sub(w.Left) > profile.LongestShutdown && !x.hasReached(x.view.Now().Sub(w.Seen), lately)
	return !connected && !usesLocks
}

func (x *examination) noStandby(path string, lock *model.Lock, withdrawn []profile.Withdrawal) Finding {
	last := withdrawn[len(withdrawn)-1]
	process := x.view.Process(last.Session, last.Host, lock.Recipe().ID)
	f := Finding{Kind: NoStandby, Severity: Info, Path: path, Recipe: lock.Recipe().Title}
	f.Session, f.Host, f.Process = process.Session, process.Host, process
	f.setHeadline("%s {has|had} a leader and no standby", path)
	f.Why = fmt.Sprintf("%s left and did not stand again, though the session lives on.", text.Count(len(withdrawn), "candidate"))
	f.Message = fmt.Sprintf("Nobody would take over from the leader, %s. %s The last was %s, at %s.",
		x.view.Member(&lock.Queue()[0]).Describe(), f.Why, process.Describe(), when.Format(last.Left))
	f.Advice = "Unless it left on purpose, restart that process. A LeaderSelector stands again only with autoRequeue."
	return f
}

package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/when"
	"zklocks/internal/znode"
	"zklocks/model"
)

// silentHolder tells of a lock that is about to be lost. A hold that is too long has a finding already, which gives the heartbeat.
func silentHolder(x *examination, parent *model.Node, lock *model.Lock) *Finding {
	connections := x.view.Census().Connections
	c := first(lock, func(c *model.Contender) bool {
		if c.Role != recipe.Holder {
			return false
		}
		heartbeat := connections[c.Session].Heartbeat
		return heartbeat == model.HeartbeatSilent || heartbeat == model.HeartbeatQuiet
	})
	if c == nil {
		return nil
	}
	h := x.holdAt[parent]
	isTooLong := h.judge() != nothingWrong && h.judge() != unexplained
	if isTooLong && h.session() == c.Session {
		return nil
	}
	m := x.view.Member(c)
	f := about(SilentHolder, lock, m)
	f.Message = fmt.Sprintf("The holder, %s, is silent: its process is frozen or cut off. It loses the lock within %s, unless it pings again.",
		m.Describe(), text.Duration(m.Process.ExpiresIn))
	if m.Process.Heartbeat == model.HeartbeatQuiet {
		f.Message = fmt.Sprintf("The holder is %s. %s", m.Describe(), m.Process.HeartbeatSentence())
	}
	f.Advice = "If the process goes on after that, it may work beside the next holder. Look for a long garbage collection, swapping, or a network fault."
	return new(f)
}

// shortestLostLock outlasts the proof, so that a very short --long-held does not hide the finding.
const shortestLostLock = 5 * time.Second

// isNews reports a loss of the last --long-held that is not ignored.
func (x *examination) isNews(loss *profile.Loss) bool {
	recent := x.view.Now().Sub(loss.Holder.Ended) < max(x.options.LongHeld, shortestLostLock)
	return recent && !x.options.Ignore.Cover(loss.Holder.Lock)
}

// mayHaveLivedOn reports a loser that may have worked without its lock. Each such session is listed.
func (x *examination) mayHaveLivedOn(loss *profile.Loss) bool {
	if loss.Holder.Outcome == profile.Removed {
		severity, _ := x.judgeRemoval(loss)
		return severity >= Warning
	}
	return loss.Cause == znode.ExpiredSilent || loss.Doubt == znode.MaybeExpiredSilent
}

// mostLocksListed is how many locks a session may lose before one finding stands for them all.
const mostLocksListed = 3

// lostLocks reports the holds that ended with their session in the last --long-held, or looked as if they did,
// and those whose node was removed. Of the milder ones it takes only one for each lock: the likeliest to have done
// harm, and then the latest.
//
// Losses in a server's logs are read only at the start. Later ones are known from the watch and the heartbeats.
func (x *examination) lostLocks() []Finding {
	var found []Finding
	mild := map[string]*profile.Loss{}
	for session, losses := range x.lossesBySession() {
		count := 0
		for _, loss := range losses {
			count += 1 + loss.More
		}
		if first := slices.MinFunc(losses, compareExamples); count > mostLocksListed && session != 0 && first.Cause != znode.SessionClosed {
			f := x.lostLock(first)
			f.Message += fmt.Sprintf(" The same goes for %s of that session.", text.Count(count-1, "other lock"))
			f.lostBy = session
			found = append(found, f)
			continue
		}
		for _, loss := range losses {
			if path := loss.Holder.Lock; x.mayHaveLivedOn(loss) {
				found = append(found, x.lostLock(loss))
			} else if mild[path] == nil || compareLosses(loss, mild[path]) < 0 {
				mild[path] = loss
			}
		}
	}
	for _, loss := range slices.SortedFunc(maps.Values(mild), compareLosses) {
		f := x.lostLock(loss)
		f.order.place = len(found) + 1
		found = append(found, f)
	}
	return found
}

func (x *examination) lossesBySession() map[znode.SessionID][]*profile.Loss {
	bySession := map[znode.SessionID][]*profile.Loss{}
	for i := range x.evidence.Holds.Lost {
		if loss := &x.evidence.Holds.Lost[i]; !loss.Unjudged() && x.isNews(loss) {
			bySession[loss.Holder.Session] = append(bySession[loss.Holder.Session], loss)
		}
	}
	return bySession
}

// compareExamples puts a lock first that another has taken since.
func compareExamples(a, b *profile.Loss) int {
	switch {
	case a.Next != nil && b.Next == nil:
		return -1
	case a.Next == nil && b.Next != nil:
		return 1
	}
	return cmp.Compare(a.Holder.Lock, b.Holder.Lock)
}

// compareLosses puts an expiry before a close, and then the later one first.
func compareLosses(a, b *profile.Loss) int {
	rank := func(loss *profile.Loss) int {
		if loss.Cause == znode.SessionClosed {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a)-rank(b), b.Holder.Ended.Compare(a.Holder.Ended), cmp.Compare(a.Holder.Lock, b.Holder.Lock),
		cmp.Compare(a.Holder.Session, b.Holder.Session))
}

// lossOf has what every lost lock has.
func lossOf(loss *profile.Loss, holder model.Process) Finding {
	holder.Address = cmp.Or(holder.Address, loss.Address)
	f := Finding{Kind: LostLock, Path: loss.Holder.Lock, Session: holder.Session, Host: holder.Host, Process: holder, Lost: loss.Holder.Ended}
	f.Held, _ = loss.Holder.Hold()
	return f
}

func (x *examination) lostLock(loss *profile.Loss) Finding {
	holder := &loss.Holder
	if holder.Outcome == profile.Removed {
		return x.removedLock(loss)
	}
	process := x.view.Process(holder.Session, holder.Host, holder.Recipe.ID)
	process.Ended, process.Heartbeat = true, ""
	f := lossOf(loss, process)
	if x.mayHaveLivedOn(loss) {
		f.lostBy = f.Session
	}
	if loss.Doubt != znode.NoDoubt {
		return x.maybeLost(f, loss)
	}
	ended := "expired"
	var evidence string
	switch loss.Cause {
	case znode.ExpiredSilent:
		f.Severity = Warning
		evidence = "It was connected but silent to the end, so its process probably lived on, and may have gone on without the lock."
		f.Advice = "Check what the old and the new holder did from that time on. Then find why the process paused: a long garbage collection, swapping, or a network fault."
	case znode.ExpiredDisconnected:
		evidence = "Its connection had closed before, so its process probably died."
		f.Advice = "Its work under the lock may be half done. If the process still runs, it was cut off: check what it did from that time on."
	case znode.SessionClosed:
		ended = "was closed by its client"
		f.Advice = "That is normal at a shutdown, unless a thread was still at work inside the lock."
	default:
		evidence = "The logs do not tell whether its process died or lived on."
		f.Advice = "If it died, its work under the lock may be half done. If it lived on, check what it did from that time on."
	}
	next := x.addNextHolder(&f, loss)
	f.Message = sentences(fmt.Sprintf("Lost by %s, which %s at %s, after holding for at least %s.",
		describeProcess(process), ended, when.Format(f.Lost), text.Duration(f.Held)), evidence, next)
	return f
}

// maybeLost words a finding that has two explanations.
func (x *examination) maybeLost(f Finding, loss *profile.Loss) Finding {
	state := "disconnected"
	if loss.Doubt == znode.MaybeExpiredSilent {
		state = "silent"
	}
	next := x.addNextHolder(&f, loss)
	f.Message = sentences(
		fmt.Sprintf("Perhaps lost by %s at %s, after holding for at least %s.", describeProcess(f.Process), when.Format(f.Lost), text.Duration(f.Held)),
		"It had been "+state+": either its session expired, or it came back at the last moment, released and closed.", next)
	f.Advice = "If it expired, check what its process did from that time on. A server's logs tell which it was, with --data-dir. " +
		"To prove an expiry as it happens, zklocks needs cons and mntr in 4lw.commands.whitelist on every server, or --admin-port."
	return f
}

// addNextHolder returns a sentence on who held next.
func (x *examination) addNextHolder(f *Finding, loss *profile.Loss) string {
	switch {
	case loss.Next != nil:
		f.Next, f.OverlapFrom = x.view.Process(loss.Next.Session, loss.Next.Host, loss.Next.Recipe.ID), loss.Next.Acquired
		return fmt.Sprintf("It went to %s; the two may have overlapped from %s.", describeProcess(f.Next), when.Format(f.OverlapFrom))
	case loss.NextUnknown:
		return "Events were missed, so who took it next is not known."
	}
	return "Nobody has been seen to take it since."
}

func describeProcess(p model.Process) string {
	if p.Session == 0 {
		return "a session that was not read"
	}
	return p.Describe()
}

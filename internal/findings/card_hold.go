package findings

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"zklocks/internal/text"
	"zklocks/model"
)

// hasKnownHolder reports a long hold whose fields say all that matters of its holder.
func (f *Finding) hasKnownHolder() bool {
	return f.Kind == LongHeld && (f.Session != 0 || f.Host != "" || f.Held > 0)
}

// isWanted reports that others wait or give up, at the finding's lock or behind it.
func (f *Finding) isWanted() bool {
	return f.Waiters > 0 || f.GaveUp > 0 || f.Blocks > 0 || len(f.Behind) > 0
}

func (c *Card) addHold(f *Finding) {
	c.addPath(f)
	c.add("holder", holderWords(f))
	c.add("held", heldWords(f))
	if f.IsVictim() {
		c.add("needs", f.BlockedBy.Hops[0].String())
		if hops := f.BlockedBy.Hops; len(hops) > 1 {
			c.add("needs", "and in the end "+hops[len(hops)-1].String())
		}
		c.add("needs", f.say("It may {be|have been} a victim. ")+chainIsNoProof)
	}
	if f.Count > 1 {
		c.add("alike", fmt.Sprintf("%s paths of the shape %s in all", text.Number(f.Count), f.Shape))
	}
}

func holderWords(f *Finding) string {
	p := f.Process
	if f.Session == 0 {
		return f.who()
	}
	where := f.Host
	if where == "" || strings.HasPrefix(p.Address, where+":") {
		where = p.Address
	} else if p.Address != "" {
		where += " " + p.Address
	}
	words := strings.TrimPrefix(where+", session "+f.Session.String(), ", ")
	switch p.Heartbeat {
	case model.HeartbeatAlive:
		return words + f.say(", alive{, won't expire| at the time}")
	case model.HeartbeatSilent:
		return words + ", " + p.HeartbeatWords() + f.say(": its process {is|was} frozen or cut off")
	case model.HeartbeatQuiet:
		return words + ", " + p.HeartbeatWords() + f.say(": its process {is|was} frozen or cut off, or only {pings|pinged} seldom")
	case model.HeartbeatDisconnected:
		return words + ", disconnected: its process " +
			f.say("{has died or is reconnecting, and the session expires unless it comes back|had died or was reconnecting}")
	}
	return words
}

func heldWords(f *Finding) string {
	held := "at least " + text.Duration(f.Held)
	if f.Held < time.Second {
		held = "for an unknown time"
	}
	if f.UsualHold > 0 {
		held += ", usually " + text.Elapsed(f.UsualHold)
	}
	var others []string
	switch {
	case f.Waiters == 1:
		others = append(others, f.say("1 {waits|waited}, for %s", text.Duration(f.Waited)))
	case f.Waiters > 1:
		others = append(others, f.say("%s {wait|waited}, for up to %s", text.Number(f.Waiters), text.Duration(f.Waited)))
	}
	if f.GaveUp > 0 {
		others = append(others, text.Number(f.GaveUp)+" gave up")
	}
	return held + "; " + cmp.Or(strings.Join(others, "; "), f.say("nobody {is|was} seen to wait for it"))
}

const (
	chainIsNoProof = "Threads share a session, so a chain is not proof."
	// mostBehind bounds the lines of a card's tree.
	mostBehind = 6
)

// addBehind draws the locks that are stuck because their holders wait for f. It returns the followers that are no victims.
func (c *Card) addBehind(f *Finding, followers []Finding) (others []Finding) {
	type victim struct {
		depth int
		words string
	}
	var victims []victim
	drawn := map[string]bool{f.Path: true}
	for _, lock := range f.Cycle {
		drawn[lock] = true
	}
	for _, b := range f.Behind {
		if b.Holds != "" && !drawn[b.Holds] {
			drawn[b.Holds] = true
			who := cmp.Or(b.Waiter.Host, "session "+b.Waiter.Stat.Owner.String())
			state := f.say("{waits|waited} ") + text.Duration(b.Waiter.Queued)
			if b.IsOuterHold() {
				state = f.say("{holds|held} it meanwhile")
			}
			victims = append(victims, victim{b.Depth - 1, victimWords(b.Holds, who+", "+state, b.GaveUp)})
		}
	}
	for _, v := range followers {
		switch isHold := v.Kind == LongHeld; {
		case isHold && drawn[v.Path] && (v.IsVictim() || v.Path != f.Path || f.Kind == Deadlock):
		case isHold && v.IsVictim():
			drawn[v.Path] = true
			victims = append(victims, victim{0, victimWords(v.Path, v.who()+", behind "+shortName(v.BlockedBy.Hops[0].Path), v.GaveUp)})
		default:
			others = append(others, v)
		}
	}
	if len(victims) == 0 {
		return others
	}
	for _, v := range victims[:min(len(victims), mostBehind)] {
		c.addSpans("behind", v.depth, proseSpan(v.words))
	}
	var last []string
	if more := len(victims) - mostBehind; more > 0 {
		last = append(last, "and "+text.Count(more, "more lock")+".")
	}
	if f.Blocks > f.Waiters {
		last = append(last, text.Number(f.Blocks)+f.say(" {wait|waited} in all."))
	}
	if f.Kind != Deadlock && !f.IsVictim() { // those say so already
		last = append(last, chainIsNoProof)
	}
	c.add("behind", strings.Join(last, " "))
	return others
}

func victimWords(lock, holder string, gaveUp int64) string {
	if gaveUp > 0 {
		holder += "; " + text.Number(gaveUp) + " gave up"
	}
	return shortName(lock) + " (" + holder + ")"
}

// lastResort stands before a release that takes a lock from a holder that may be alive.
const lastResort = "only if you cannot stop it, as it may work on beside the next one:"

// shortAdvice puts the usual advice on a holder in fewer words, and leaves all other advice as it is.
func shortAdvice(advice string, hasCommand bool) (short string, releaseIsLastResort bool) {
	const (
		stopIt = "See whether the holder hangs. " +
			"The safe way is to stop its process: ZooKeeper then frees the lock when the session expires."
		orRelease = " Force-release only if you cannot."
	)
	advice = strings.Replace(advice, stopIt, "If it hangs, stop its process: its expiry frees the lock safely.", 1)
	if hasCommand && strings.Contains(advice, orRelease) {
		return strings.Replace(advice, orRelease, "", 1), true
	}
	return advice, false
}

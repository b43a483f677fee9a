package findings

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"zklocks/internal/text"
)

// shortName is the last level of a lock's path, with the one above it if the last says little.
func shortName(lock string) string {
	dir, name := path.Split(lock)
	isCommon := slices.Contains([]string{"lock", "locks", "mutex", "leases", "leader", "election", "latch"}, strings.ToLower(name))
	if isCommon || !strings.ContainsFunc(name, unicode.IsLetter) {
		if len(dir) <= 1 {
			return lock
		}
		return path.Base(dir) + "/" + name
	}
	return name
}

func (f *Finding) headline() string {
	if f.isOver() && f.pastHeadline != "" {
		return f.pastHeadline
	}
	if f.Headline != "" {
		return f.Headline
	}
	name, who := shortName(f.Path), f.who()
	switch f.Kind {
	case LongHeld:
		return f.holdHeadline()
	case Deadlock:
		return f.cycleHeadline()
	case LostLock:
		return f.lossHeadline()
	case SilentHolder:
		return f.say("%s {has stopped pinging, and may lose|stopped pinging while it held} %s", who, name)
	case MixedClients:
		return name + f.say(" {is|was} shared by clients that {ignore|ignored} each other")
	case OversizedParent:
		if f.Severity == Critical {
			return f.Path + f.say(" {has|had} too many children for Java clients to list")
		}
		return f.Path + f.say(" {will soon have|had nearly} too many children to list")
	case NoLeader:
		return f.say("%s {has had|had} no leader for %s", name, text.Duration(f.Waited))
	case "stranded":
		if f.Session != 0 {
			return name + f.say(" {has|had} a node whose session {has|had} ended")
		}
		return name + f.say(" {has|had} a persistent node, which stays if its owner dies")
	case "self-wait":
		return f.say("%s both {holds and waits|held and waited} for %s", who, name)
	case "pile-up":
		return f.say("%s {piles|piled} up nodes in %s", who, name)
	case "foreign-child":
		return f.say("a stray child {breaks|broke} ") + name
	case "leader-mismatch":
		return f.say("the first candidate of %s {cannot|could not} take over", name)
	case "duplicate-candidate":
		return f.say("%s {stands|stood} twice in %s", who, name)
	case "sequence-limit":
		if f.Severity == Critical {
			return name + f.say(" {has run|ran} out of sequence numbers")
		}
		return name + f.say(" {is|was} running out of sequence numbers")
	case "unreadable":
		return f.say("an ACL {hides|hid} ") + f.Path
	case contentionKind:
		return f.say("clients {keep|kept} queueing for ") + name
	}
	return fmt.Sprintf("%s at %s", f.Kind, name)
}

func (f *Finding) holdHeadline() string {
	name := shortName(f.Path)
	switch {
	case !f.hasKnownHolder():
		return f.say("a client {has waited|waited} %s for %s", text.Duration(f.Waited), name)
	case f.IsVictim():
		return f.say("%s {is|was} held by %s, which {needs|needed} %s", name, f.who(), shortName(f.BlockedBy.Hops[0].Path))
	case !f.isWanted():
		return f.say("%s {has been|was} held by %s for %s", name, f.who(), text.Duration(f.Held))
	case f.Severity == Info:
		return f.say("%s may {be|have been} stuck behind %s", name, f.who())
	}
	headline := f.say("%s {is|was} stuck behind %s", name, f.who())
	stopped := map[string]bool{}
	for _, branch := range f.Behind {
		if branch.Holds != "" && branch.Holds != f.Path {
			stopped[branch.Holds] = true
		}
	}
	switch {
	case len(stopped) == 0:
		return headline
	case f.BehindLeftOut > 0:
		return headline + f.say(", which {stops|stopped} at least ") + text.Count(len(stopped), "more lock")
	}
	return headline + f.say(", which {stops|stopped} ") + text.Count(len(stopped), "more lock")
}

func (f *Finding) cycleHeadline() string {
	const mostNamed = 3
	var names []string
	for _, lock := range f.Cycle[:min(len(f.Cycle), mostNamed)] {
		names = append(names, shortName(lock))
	}
	if more := len(f.Cycle) - mostNamed; more > 0 {
		names = append(names, text.Count(more, "more lock"))
	}
	locks := shortName(f.Path)
	if last := len(names) - 1; last > 0 {
		locks = strings.Join(names[:last], ", ") + " and " + names[last]
	}
	if f.Severity == Info {
		return f.say("the holders of %s {wait|waited} for each other", locks)
	}
	return "possible deadlock of " + locks
}

func (f *Finding) lossHeadline() string {
	who, verb := f.who(), "lost"
	if f.Session == 0 {
		who = cmp.Or(f.Host, "a holder")
	}
	if strings.HasPrefix(f.Message, "Perhaps") {
		verb = "may have lost"
	}
	headline := fmt.Sprintf("%s %s %s", who, verb, shortName(f.Path))
	if f.OverlapFrom.IsZero() {
		return headline + " while holding it"
	}
	if f.Severity == Info {
		return headline + " to " + cmp.Or(f.Next.Host, "another session")
	}
	return headline + " to " + cmp.Or(f.Next.Host, "another session") + ", and both may have worked"
}

package findings

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"zklocks/internal/planner"
	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/znode"
	"zklocks/model"
)

// about starts a finding that names one member of a lock.
func about(kind Kind, lock *model.Lock, m model.Member) Finding {
	return Finding{Kind: kind, Session: m.Stat.Owner, Host: m.Host, Process: m.Process, Held: m.Held, Waiters: lock.Waiters(), Recipe: lock.Recipe().Title}
}

// first finds the contender nearest the front that is wanted, or nil.
func first(lock *model.Lock, wanted func(*model.Contender) bool) *model.Contender {
	queue := lock.Queue()
	for i := range queue {
		if wanted(&queue[i]) {
			return &queue[i]
		}
	}
	return nil
}

// releaseCommand is "" for a node that release would refuse, or that its product removes.
func (x *examination) releaseCommand(parent *model.Node, lock *model.Lock, c *model.Contender) string {
	if c.Recipe.Durable || planner.CheckRelease(x.view, lock, c) != nil {
		return ""
	}
	// Of several unnumbered claims, none is known to be in anybody's way.
	if c.Recipe.Generic && c.Seq == recipe.NoSeq && c.Session != 0 && len(lock.Queue()) > 1 {
		return ""
	}
	return x.options.command("release", parent.Path(), "--node", c.Name, "--czxid", c.Czxid.String())
}

// strandedNode reports a node that nothing will remove. One whose session has
// ended comes before a persistent one, whose owner may be alive.
func strandedNode(x *examination, parent *model.Node, lock *model.Lock) *Finding {
	c := first(lock, x.view.Stranded)
	if c == nil {
		return nil
	}
	c = cmp.Or(first(lock, func(c *model.Contender) bool { return c.Session != 0 && x.view.Stranded(c) }), c)
	m := x.view.Member(c)
	f := about("stranded", lock, m)
	f.Command = x.releaseCommand(parent, lock, c)
	if c.Session != 0 {
		f.Severity = Warning
		f.Message = fmt.Sprintf("The node %s belongs to %s, which has ended, and the server did not remove it.", m.Name, m.Describe())
		f.Advice = "Release it. If only some servers have the node, their data differs: restart those servers from a fresh copy of the leader's data."
		return new(f)
	}
	f.Message = fmt.Sprintf("The node %s (%s), made %s ago, is persistent: it stays if its owner dies.", m.Name, c.Recipe.Title, text.Duration(m.Queued))
	f.Advice = strings.TrimSpace(c.Recipe.OwnWay + " Release it only once you are sure that its owner has stopped.")
	if c.Recipe.Durable {
		f.Advice = "Its server removes it when the transaction ends. If that is stuck, fail it with the product's own tools."
	} else if x.hasReached(m.Queued, x.options.LongHeld) {
		f.Severity = Warning
	}
	return new(f)
}

// waitedBehind is how long a waiter has certainly been behind a holder that has held for that long.
func (x *examination) waitedBehind(held time.Duration, waiter *model.Contender) time.Duration {
	return min(held, x.view.Age(waiter.Node()))
}

// selfWait reports a session that both holds a lock and waits for it.
func selfWait(x *examination, parent *model.Node, lock *model.Lock) *Finding {
	if r := lock.Recipe(); lock.Waiters() == 0 || r.Election || r.AnySlot && lock.Holders() > 1 {
		return nil
	}
	holds := map[znode.SessionID]bool{}
	for _, c := range lock.Queue() {
		if c.Role == recipe.Holder && !c.Inferred && c.Session != 0 {
			holds[c.Session] = true
		}
	}
	waiter := first(lock, func(c *model.Contender) bool { return c.Role == recipe.Waiter && !c.Inferred && holds[c.Session] })
	if waiter == nil {
		return nil
	}
	holder := x.view.Member(first(lock, func(c *model.Contender) bool { return c.Role == recipe.Holder && c.Session == waiter.Session }))
	f := about("self-wait", lock, holder)
	f.Waited = x.waitedBehind(holder.Held, waiter)
	if holder.Held >= profile.ShortestOverdue {
		x.hasReached(f.Waited, x.options.LongHeld)
	}
	if f.Waited >= x.options.LongHeld {
		// A thread that takes its usual time does not hang, and one that waits elsewhere is not to be restarted.
		if h := x.holdAt[parent]; h.judge() == nothingWrong || len(h.blockedBy().Hops) > 0 {
			return nil
		}
		f.Severity = Warning
		f.Message = fmt.Sprintf("The holder, %s, has also waited for this lock for %s. Either one of two threads hangs inside it, or a release was lost in a disconnect.",
			holder.Describe(), text.Duration(f.Waited))
		f.Advice = "Take a thread dump of that process. If no thread is inside the lock, restart the process."
		return new(f)
	}
	f.Message = fmt.Sprintf("The holder, %s, also waits for this lock: contention between two threads or more of one process.", holder.Describe())
	f.Advice = "Nothing needs doing unless it lasts for --long-held."
	// A lock that changes hands among the threads of a process is merely busy.
	stat := waiter.Node().Parent().Stat()
	if someLeft := stat.Creates() != int64(stat.NumChildren); someLeft {
		return nil
	}
	return new(f)
}

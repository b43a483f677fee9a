package recipe

import (
	"iter"
	"slices"

	"zklocks/internal/znode"
)

// Queue is all that decides who holds a lock.
type Queue struct {
	// Contenders are sorted by Order. There is at least one.
	Contenders []*Contender
	// Others are the parent's children that are not contenders. It may be nil.
	Others iter.Seq[Child]
	// LastChange is the parent's pzxid, if that is known.
	LastChange znode.Zxid
	// RecordedLeader owns the election's record of its leader, if it has one. See Recipe.LeaderRecords.
	RecordedLeader znode.SessionID
}

// Verdict is what Judge finds out about a lock as a whole.
type Verdict struct {
	Recipe *Recipe
	// Rival is a second recipe in the parent that does not exclude the first.
	Rival *Recipe
	// Foreign names a child that stops the recipe's clients.
	Foreign string
	// Usurped: the recorded leader is not the first candidate.
	Usurped bool
}

// Judge gives each contender its role. It is the only place that decides who holds,
// for the tree, the profiler and the data files alike; JudgeSemaphore is for a lock of several parents.
//
// Some roles depend on what came first. So a caller that has judged the queue
// before leaves the last Role, Inferred and Judged in each contender that is still there.
func Judge(q Queue) Verdict {
	first := q.Contenders[0]
	if len(q.Contenders) == 1 && q.Others == nil && q.RecordedLeader == 0 && first.Recipe.IsLock() && !first.AtLimit() {
		first.Role, first.Inferred = Holder, first.Recipe.Generic // by every rule, and by far the commonest case
		first.Judged = true
		return Verdict{Recipe: first.Recipe}
	}
	for _, c := range q.Contenders {
		c.last = lastRole{role: c.Role, inferred: c.Inferred}
		c.Role, c.Inferred = RoleUnknown, false
	}
	recipes := make([]*Recipe, 0, 4)
	for _, c := range q.Contenders {
		if !slices.Contains(recipes, c.Recipe) {
			recipes = append(recipes, c.Recipe)
		}
	}
	var verdict Verdict
	verdict.Recipe, verdict.Rival = applyRules(recipes, q.Contenders)
	for _, r := range recipes {
		if len(recipes) == 1 && q.Others == nil {
			break // nothing here can be foreign
		}
		foreign := q.stopBehindForeign(r)
		if r == verdict.Recipe {
			verdict.Foreign = foreign
		}
	}
	doubtOverflow(q.Contenders)
	switch {
	case verdict.Recipe.ID == CuratorRWLock:
		q.doubtDowngrades()
	case verdict.Recipe.RecordsLeader:
		verdict.Usurped = q.followLeaderRecord()
	}
	for _, c := range q.Contenders {
		c.Judged, c.ruling = true, RoleUnknown
	}
	return verdict
}

// applyRules lets each recipe judge its own nodes among those that its client sees.
func applyRules(recipes []*Recipe, queue []*Contender) (main, rival *Recipe) {
	known := slices.IndexFunc(recipes, func(r *Recipe) bool { return r.rule != nil && !r.Generic })
	main = recipes[max(known, 0)]
	for _, r := range recipes {
		// Among the nodes of a known client, nothing tells the role of an unknown client's.
		if r.rule == nil || r.Generic && known >= 0 && !main.Sees(r) {
			continue
		}
		if main.rule == nil {
			main = r
		} else if r.sequential && main.sequential && (!r.Sees(main) || !main.Sees(r)) {
			rival = r
		}
		visible := queue
		if len(recipes) > 1 {
			visible = slices.DeleteFunc(slices.Clone(queue), func(c *Contender) bool { return !r.Sees(c.Recipe) })
		}
		r.rule(visible)
		for _, c := range visible {
			if c.Recipe == r {
				c.Role, c.Inferred = c.ruling, r.Generic
			}
		}
	}
	return main, rival
}

// doubtOverflow withdraws the roles of nodes that share the last sequence
// number or passed it: each client orders them in its own way.
func doubtOverflow(queue []*Contender) {
	first := slices.IndexFunc(queue, (*Contender).AtLimit)
	if first < 0 || first == len(queue)-1 && queue[first].Seq > 0 {
		return
	}
	for _, c := range queue[first:] {
		c.Role = RoleUnknown
	}
}

// doubtDowngrades looks at Curator's readers that do not plainly hold. Up to Curator 5.4 a reader
// whose own writer has left may hold, although another writer is ahead of it.
// If its own writer was seen, the role is unknown; if there may have been one, it is inferred.
func (q *Queue) doubtDowngrades() {
	front := q.Contenders[0]
	frontHeld := front.Judged && front.last.role == Holder
	for _, c := range q.Contenders {
		switch {
		case c.Role == Holder || c.Mode != Shared || c.AtLimit():
		case !c.Judged:
			c.Inferred = c.Role == Waiter && !frontHeld && front.Seq != 0 && c.Czxid < q.LastChange
		case c.last.role == RoleUnknown:
			c.Role = RoleUnknown
		case c.last.role == Waiter && !c.last.inferred:
			c.Role = Waiter // a downgrade holds from the start, so one that was seen to wait is none
		default:
			c.Inferred = c.Role == Waiter && c.last.inferred
		}
	}
}

// followLeaderRecord gives the lead to the recorded leader, and reports whether that is not the first candidate.
func (q *Queue) followLeaderRecord() bool {
	front := q.Contenders[0]
	if q.RecordedLeader == 0 || q.RecordedLeader == front.Session || front.Role != Holder {
		return false
	}
	front.Role = Waiter
	if at := slices.IndexFunc(q.Contenders, func(c *Contender) bool { return c.Session == q.RecordedLeader }); at >= 0 {
		q.Contenders[at].Role = Holder
	}
	return true
}

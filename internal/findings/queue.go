package findings

import (
	"fmt"
	"slices"

	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/znode"
	"zklocks/model"
)

const (
	pileUpKind       Kind = "pile-up"
	foreignChildKind Kind = "foreign-child"
)

// A pool of threads seldom explains pileUpInfo nodes of one session in one queue, and hardly ever pileUpWarning.
const (
	pileUpInfo    = profile.PileUp
	pileUpWarning = 1000
)

func pileUp(x *examination, _ *model.Node, lock *model.Lock) *Finding {
	queue := lock.Queue()
	if len(queue) < pileUpInfo {
		return nil
	}
	counts := map[znode.SessionID]int{}
	var largest znode.SessionID
	for i := range queue {
		c := &queue[i]
		if c.Session == 0 || c.Seq == recipe.NoSeq {
			continue
		}
		counts[c.Session]++
		if counts[c.Session] > counts[largest] {
			largest = c.Session
		}
	}
	if counts[largest] < pileUpInfo {
		return nil
	}
	m := x.view.Member(first(lock, func(c *model.Contender) bool { return c.Session == largest }))
	f := about(pileUpKind, lock, m)
	f.Message = fmt.Sprintf("Of its %s nodes, %s belong to %s, which made the first %s ago.",
		text.Number(len(queue)), text.Number(counts[largest]), m.Describe(), text.Duration(m.Queued))
	f.Advice = "Unless it has that many threads, that client makes a node for each attempt and does not delete it. " +
		"They all go when its session ends: restart it, and fix its retries."
	if counts[largest] >= pileUpWarning {
		f.Severity = Warning
	}
	return new(f)
}

func mixedClients(_ *examination, _ *model.Node, lock *model.Lock) *Finding {
	one, other := lock.Recipe(), lock.Rival()
	if other == nil {
		return nil
	}
	f := Finding{
		Kind: MixedClients, Severity: Warning, Waiters: lock.Waiters(),
		Message: fmt.Sprintf("A %s and a %s share this parent and ignore each other's nodes, so both can hold at once.", one.Title, other.Title),
		Advice:  "Use one recipe for a lock path.",
	}
	if one.ID == recipe.KazooLock && other.ID == recipe.CuratorMutex || one.ID == recipe.CuratorMutex && other.ID == recipe.KazooLock {
		f.Advice += " kazoo can wait for Curator with extra_lock_patterns, but Curator still ignores kazoo's nodes."
	}
	if lock.Holders() > 1 {
		f.Severity = Critical
	}
	return new(f)
}

func foreignChild(_ *examination, _ *model.Node, lock *model.Lock) *Finding {
	child := lock.Foreign()
	if child == nil {
		return nil
	}
	harm := "sorts first, so it blocks everyone who queues"
	if lock.Recipe().Foreign(child.Name(), lock.Queue()[0].Name) == recipe.BreaksClient {
		harm = "makes its clients fail when they try to acquire"
	}
	f := Finding{
		Kind: foreignChildKind, Severity: Warning, Waiters: lock.Waiters(),
		Message: fmt.Sprintf("The child %q does not belong to this %s and %s.", child.Name(), lock.Recipe().Title, harm),
		Advice:  fmt.Sprintf("Find what created %s and move it out of the lock's parent.", child.Path()),
	}
	if lock.Holders() == 0 {
		f.Severity = Critical
	}
	return new(f)
}

// isLoneForeignChild reports a node that would stop Curator, left alone in a parent where others came and went.
// Clients that give up at once leave no queue in which foreignChild could find it.
func isLoneForeignChild(n *model.Node) bool {
	parent := n.Parent()
	if parent == nil || n.Stat().Used() || parent.Stat().NumChildren != 1 || parent.Stat().Creates() < 2 {
		return false
	}
	return recipe.StopsCurator(n.Name())
}

// loneForeignChild is a warning if attempts were lately seen to fail there.
func (x *examination) loneForeignChild(n *model.Node) Finding {
	f := Finding{
		Kind: foreignChildKind, Path: n.Parent().Path(),
		Message: fmt.Sprintf("Nobody is queued just now. If this is a Curator lock, the child %q sorts first, so it blocks everyone who tries.", n.Name()),
		Advice:  fmt.Sprintf("If attempts fail there, find what created %s and move it out of the lock's parent.", n.Path()),
	}
	f.setHeadline("%q may {block all who try|have blocked all who tried} for %s", n.Name(), n.Parent().Name())
	shape := znode.Shape(f.Path)
	fails := func(row profile.Row) bool { return row.Key == shape && row.GaveUp >= manyGaveUp }
	if x.evidence.ByShape != nil && slices.ContainsFunc(x.evidence.ByShape.Rows, fails) {
		f.Severity = Warning
	}
	return f
}

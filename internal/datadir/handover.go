package datadir

import (
	"slices"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
)

// maxDatedQueue bounds the work that one deletion can cause.
const maxDatedQueue = 256

// handOver dates those who waited until a node left, and now hold. A child that the snapshot
// already lacked may have been ahead of any holder, so then their dates are withdrawn.
// The children are those that the parent had just after the departure.
func (t *tree) handOver(dir string, parent *node, children map[string]*node, left childMove) {
	if len(children) == 0 || len(children) > maxDatedQueue {
		return
	}
	queue := t.queueIn(dir, children)
	if len(queue.Contenders) == 0 {
		return
	}
	var waited []*recipe.Contender
	if left.node != nil {
		waited = t.waitersWith(queue, t.contender(dir, left.namedNode))
	}
	judgeAnew(queue)
	for _, c := range queue.Contenders {
		if c.Role != recipe.Holder || c.Session == 0 || c.Recipe.NoWaiters || left.node != nil && !slices.Contains(waited, c) {
			continue
		}
		path, holder := znode.Join(dir, c.Name), parent.children[c.Name]
		if holder != children[c.Name] { // it has gone since
			continue
		}
		t.save(path, holder)
		holder.becameFirst = 0
		if left.node != nil {
			holder.becameFirst = max(left.at.time, holder.stat.Ctime)
		}
		t.markChanged(path, holder)
	}
}

// waitersWith lists those who would wait if one more node were in the queue. The list is valid until the next call.
func (t *tree) waitersWith(queue recipe.Queue, extra *recipe.Contender) []*recipe.Contender {
	if extra.Recipe == nil {
		return nil
	}
	at, _ := slices.BinarySearchFunc(queue.Contenders, extra, recipe.Order(queue.Contenders))
	t.scratchLongerQueue = slices.Insert(append(t.scratchLongerQueue[:0], queue.Contenders...), at, extra)
	queue.Contenders = t.scratchLongerQueue
	judgeAnew(queue)
	return slices.DeleteFunc(queue.Contenders, func(c *recipe.Contender) bool { return c.Role != recipe.Waiter })
}

// judgeAnew ignores earlier roles, as the tree can go back in time.
func judgeAnew(queue recipe.Queue) {
	for _, c := range queue.Contenders {
		c.Judged = false
	}
	recipe.Judge(queue)
}

// queueIn gives the queue among the children of a parent. It is valid until the next call.
func (t *tree) queueIn(dir string, children map[string]*node) recipe.Queue {
	queue := recipe.Queue{Contenders: t.scratchQueue[:0]}
	var others []recipe.Child
	for name, child := range children {
		if c := t.contender(dir, namedNode{name, child}); c.Recipe != nil {
			queue.Contenders = append(queue.Contenders, c)
		} else {
			others = append(others, recipe.Child{Name: name, Czxid: child.stat.Czxid})
		}
	}
	t.scratchQueue = queue.Contenders
	slices.SortFunc(queue.Contenders, recipe.Order(queue.Contenders))
	if len(others) > 0 {
		queue.Others = slices.Values(others)
	}
	return queue
}

// contender gives a child's place in the queue. It has no Recipe if it is in none.
func (t *tree) contender(dir string, child namedNode) *recipe.Contender {
	n := child.node
	if n.queued != nil {
		return n.queued
	}
	n.queued = &recipe.Contender{}
	claim := t.classifier.Node(dir, child.name, string(n.data), &n.stat, nil)
	if claim.Recipe != nil && !claim.IsLock() {
		// The date is used only if the node is a holder, which it can be with --assume-lock.
		claim = t.assumingLocks.Node(dir, child.name, string(n.data), &n.stat, nil)
	}
	if claim.Recipe != nil && !claim.Recipe.Solo {
		*n.queued = claim.Contender(child.name, "", n.stat.Owner, n.stat.Czxid)
	}
	return n.queued
}

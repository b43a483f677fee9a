package model

import (
	"slices"

	"zklocks/internal/recipe"
)

// A semaphore is one row made of several parents. Package recipe knows which.

// possibleOwner is the row that n's name would make it a part of.
func (n *Node) possibleOwner() *Node {
	if n.parent.parent == nil {
		return nil
	}
	return recipe.PossibleSemaphore(n)
}

// BesidePoolGate implements recipe.TreeNode.
func (n *Node) BesidePoolGate() bool { return n.parent != nil && n.parent.dir.gates > 0 }

// PartOf is the row that n is a part of, if any.
func (n *Node) PartOf() *Node {
	if owner := n.possibleOwner(); owner != nil && slices.Contains(owner.Parts(), n) {
		return owner
	}
	return nil
}

// Parts are the other parents that belong to n's row.
func (n *Node) Parts() (parts []*Node) {
	if n.childCount() == n.MemberCount() && !n.BesidePoolGate() { // a lock node is no part
		return nil
	}
	s := recipe.SemaphoreAt(n)
	for _, part := range [...]*Node{s.Leases, s.Gate} {
		if part != nil && part != n {
			parts = append(parts, part)
		}
	}
	return parts
}

// QueueParents are the nodes of n's row that lock nodes are created in.
func (n *Node) QueueParents() []*Node {
	if n.counter() == n {
		return append([]*Node{n}, n.Parts()...)
	}
	return n.Parts()
}

// judgeSemaphore puts the nodes of the gate behind the leases in l's queue, as waiters.
func (l *Lock) judgeSemaphore(gate []Contender) {
	if recipe.JudgeSemaphore(l.recipe, forJudge(l.queue), forJudge(gate)) {
		gate = gate[1:]
	}
	l.queue = append(l.queue, gate...)
}

// countLeasesGivenUp finds how many leases came and went after the newest holder's.
// Only a waiter shows that the semaphore has been full since then, so that none of them held.
func (l *Lock) countLeasesGivenUp() {
	isFull := l.holders > 0 && l.waiters > 0
	if !isFull || !l.recipe.WaitsWithLease || l.recipe.Election {
		return
	}
	newest := &l.queue[l.holders-1]
	if newest.Role != recipe.Holder || newest.AtLimit() {
		return
	}
	leases := &newest.node.parent.stat
	stayed := int64(leases.NumChildren) - int64(l.holders)
	l.gaveUp = max(0, leases.Creates()-newest.Seq-1-stayed)
}

// Limit is the number of a semaphore's leases, or 0 if that is not stored.
func (l *Lock) Limit() int { return l.limit }

// IdleAtGate is the first node at a semaphore's gate while a lease is free, or nil. A healthy client
// takes the lease at once. So if this node stays, it blocks those behind it, and the holders do not.
func (l *Lock) IdleAtGate() *Contender {
	if l.hasFreeLease && l.waiters > 0 {
		return &l.queue[l.holders]
	}
	return nil
}

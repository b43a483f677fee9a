package recipe

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"zklocks/internal/znode"
)

// Role is a lock node's place in its queue.
type Role uint8

// The roles of a lock node.
const (
	RoleUnknown Role = iota
	Holder
	Waiter
)

func (r Role) String() string { return [...]string{"unknown", "holder", "waiter"}[r] }

// Mode says whether a lock node can hold together with others.
type Mode uint8

// The modes of a lock node.
const (
	Exclusive Mode = iota
	Shared
)

func (m Mode) String() string { return [...]string{"exclusive", "shared"}[m] }

// Contender is a lock node with its place and role in a queue.
type Contender struct {
	Recipe     *Recipe
	Name, Data string
	Session    znode.SessionID
	Czxid      znode.Zxid
	Seq        int64
	Role       Role
	Mode       Mode
	// Inferred: the role is likely, not known.
	Inferred bool
	// Judged: Role is the result of a Judge.
	Judged bool
	last   lastRole
	// ruling is the role that the latest rule gave it, which may be that of another client's recipe.
	ruling Role
}

// lastRole is what the judgement before the one under way gave a contender.
type lastRole struct {
	role     Role
	inferred bool
}

// NoSeq stands for the sequence number of a node that has none.
const NoSeq = math.MinInt64

// Contender places the node that was claimed. It has no role yet.
func (claim Claim) Contender(name, data string, session znode.SessionID, czxid znode.Zxid) Contender {
	c := Contender{Recipe: claim.Recipe, Name: name, Data: data, Session: session, Czxid: czxid, Seq: NoSeq, Mode: claim.Mode}
	if seq, ok := SequenceOf(name); ok && claim.Recipe.sequential {
		c.Seq = seq
		if claim.Negative {
			c.Seq = -seq
		}
	}
	return c
}

// AtLimit reports a number given out after the parent's counter stuck.
func (c *Contender) AtLimit() bool { return c.Seq != NoSeq && (c.Seq < 0 || c.Seq == math.MaxInt32) }

// NearSequenceLimit is the number from which a parent's counter needs attention.
const NearSequenceLimit = math.MaxInt32 / 10 * 9

// NearLimit reports such a number, or one past the limit.
func (c *Contender) NearLimit() bool { return c.Seq >= NearSequenceLimit || c.AtLimit() }

// Place is the sequence number, but no more than the limit.
func (c *Contender) Place() int64 {
	if c.AtLimit() {
		return math.MaxInt32
	}
	return c.Seq
}

// Order gives the function by which a queue is sorted: Compare, or
// by age alone if an assumed lock has a node without a number.
func Order(queue []*Contender) func(a, b *Contender) int {
	if slices.ContainsFunc(queue, func(c *Contender) bool { return c.Recipe.Generic && !c.Recipe.sequential }) {
		return compareAges
	}
	return Compare
}

// Compare orders two contenders as their clients do.
func Compare(a, b *Contender) int {
	if order := cmp.Compare(a.Place(), b.Place()); order != 0 {
		return order
	}
	if a.Recipe.tiesByName && a.Recipe == b.Recipe {
		return strings.Compare(a.Name, b.Name)
	}
	return compareAges(a, b)
}

// compareAges puts the older first.
func compareAges(a, b *Contender) int {
	return cmp.Or(cmp.Compare(a.Czxid, b.Czxid), strings.Compare(a.Name, b.Name))
}

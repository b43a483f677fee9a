package recipe

import (
	"slices"
	"strings"
)

// rule sets the ruling of each contender of a queue, as its client would decide it.
type rule func(queue []*Contender)

func ruleAll(queue []*Contender, role Role) {
	for _, c := range queue {
		c.ruling = role
	}
}

func firstHolds(queue []*Contender) {
	ruleAll(queue, Waiter)
	queue[0].ruling = Holder
}

func allHold(queue []*Contender) { ruleAll(queue, Holder) }

// firstHoldsAtLeast is for a semaphore that does not store its limit.
func firstHoldsAtLeast(queue []*Contender) {
	ruleAll(queue, RoleUnknown)
	queue[0].ruling = Holder
}

// newestMayWait is for Curator's leases when their gate is out of sight.
func newestMayWait(queue []*Contender) {
	allHold(queue)
	if len(queue) > 1 {
		queue[len(queue)-1].ruling = RoleUnknown
	}
}

// readersShare lets the first node hold, and each reader with no writer ahead.
func readersShare(queue []*Contender) {
	firstHolds(queue)
	for i := 0; i < len(queue) && queue[i].Mode == Shared; i++ {
		queue[i].ruling = Holder
	}
}

// numberedNodesQueue is for an unknown client. Only a sequence number gives a node
// a place to wait in. Nodes without one are claims that all hold; beside numbered
// nodes, their role is unknown.
func numberedNodesQueue(queue []*Contender) {
	numbered := slices.DeleteFunc(slices.Clone(queue), func(c *Contender) bool { return c.Seq == NoSeq })
	if len(numbered) == 0 {
		allHold(queue)
		return
	}
	ruleAll(queue, RoleUnknown)
	readersShare(numbered)
}

// curatorReadersShare adds Curator's downgrade: the thread that holds the write
// lock gets the read lock at once.
func curatorReadersShare(queue []*Contender) {
	readersShare(queue)
	writer := queue[0]
	for _, c := range queue {
		switch {
		case writer.Mode != Exclusive || c.Mode != Shared || c.Session != writer.Session:
		case c.Seq == writer.Seq:
			c.ruling = Holder // from 5.5 on, the reader copies its writer's number
		default:
			c.ruling = RoleUnknown // an older downgrade, or another thread that waits
		}
	}
}

// hiveConflicts is for Hive, whose client deletes its node and tries again later if it finds
// an exclusive node ahead, or, being exclusive, a shared one. A semi-shared node blocks nobody.
func hiveConflicts(queue []*Contender) {
	allHold(queue)
	var exclusiveAhead, sharedAhead bool
	for _, c := range queue {
		if exclusiveAhead || sharedAhead && c.Mode == Exclusive {
			c.ruling = Waiter
		}
		exclusiveAhead = exclusiveAhead || c.Mode == Exclusive
		sharedAhead = sharedAhead || strings.HasPrefix(c.Name, "LOCK-SHARED-")
	}
}

// markedHold is for holders that say so in their data.
func markedHold(queue []*Contender) {
	firstHolds(queue)
	for _, c := range queue {
		if c.Data == "ACQUIRED" {
			c.ruling = Holder
		}
	}
}

// rangesShare is readersShare among row ranges. Whether two different ranges
// overlap is not worked out.
func rangesShare(queue []*Contender) {
	readersShare(queue)
	// The strongest mode ahead, by range.
	ahead := map[string]Mode{}
	for _, c := range queue {
		fields := strings.SplitN(c.Name[:strings.LastIndexByte(c.Name, '#')], "~", 3)
		rows := fields[len(fields)-1]
		mode, met := ahead[rows]
		if c.ruling == Waiter && (!met || mode == Shared && c.Mode == Shared) {
			c.ruling = RoleUnknown
		}
		if !met || c.Mode == Exclusive {
			ahead[rows] = c.Mode
		}
	}
}

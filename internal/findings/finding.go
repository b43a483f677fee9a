// Package findings says what is wrong with a namespace, and what could not be
// judged. Package examiner gathers the evidence for it.
//
// Each kind of finding has its rule and its wording in one function. examine.go
// lists the checks.
package findings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"zklocks/internal/znode"
	"zklocks/model"
)

// Severity says how soon a finding needs a person.
type Severity uint8

// The severities, mildest first.
const (
	Info Severity = iota
	Warning
	Critical
)

func (s Severity) String() string { return [...]string{"info", "warning", "critical"}[s] }

// Kind is a finding's name in JSON output, metrics and the log.
type Kind string

// The kinds that callers treat in a way of their own.
const (
	// OversizedParent is about a directory, not a row.
	OversizedParent Kind = "oversized-parent"
	// Leak has a Match.
	Leak Kind = "leak"
	// LongHeld may be the root of a chain, or a victim in one.
	LongHeld Kind = "long-held"
	// Deadlock has a Cycle, and may be Unsettled.
	Deadlock Kind = "deadlock"
	// LostLock is about the past. It has Lost and may have Next.
	LostLock Kind = "lost-lock"
	// MixedClients may both hold at once.
	MixedClients Kind = "mixed-clients"
	// SilentHolder is about to become a LostLock.
	SilentHolder Kind = "silent-holder"
)

// Finding is something wrong with a namespace.
type Finding struct {
	Kind     Kind
	Severity Severity
	// Incident is shared by the findings of one incident: it is the path or the session at fault.
	// A check may leave it empty, for the finding's own. IsCause marks the one that explains the others.
	Incident string
	IsCause  bool
	// Path is the lock, or the directory above all the parents of a leak.
	Path string
	// Count is how many paths of this Shape have the same fault.
	Shape string
	Count int
	// Example is a row to look at.
	Example         string
	Message, Advice string
	// Headline is the first line of the finding's card. If it is "", the card makes one from the other fields.
	Headline string
	// pastHeadline takes its place once the finding is over, unless it is "".
	pastHeadline string
	// Why is a short sentence for the card: what the recipe says, what the verdict rests on, or that it is an inference.
	Why string
	// Recipe is the title of the lock's recipe, or "".
	Recipe string
	// Command is a line to run, or "".
	Command string
	// Match narrows a sweep of Path to the parents of a leak.
	Match *model.Match
	// Cycle lists the locks of a deadlock, in order.
	Cycle []string
	// Unsettled marks a cycle that is too young to mean anything.
	Unsettled bool
	// Session and Host are of the node that the finding names, if it names one.
	Session znode.SessionID
	Host    string
	// Process has that session's address and heartbeat. Message and Advice leave the heartbeat and the way to the PID out.
	Process model.Process
	// Lost is when a holder's session ended. Next got the lock then, and the two may have overlapped since OverlapFrom.
	Lost, OverlapFrom time.Time
	Next              model.Process
	// Held is a lower bound on that node's hold, and Waited on the wait that the finding reports.
	Held, Waited time.Duration
	Waiters      int
	// GaveUp counts those who came and left behind the holder. UsualHold is zero if it is not known.
	GaveUp    int64
	UsualHold time.Duration

	// BlockedBy has hops if the holder's session itself waits.
	BlockedBy Chain
	// Blocks counts the waiting nodes behind this hold, through all the holders that wait for it.
	Blocks int
	// Behind is the tree below the root of a chain. It is empty unless some who wait hold locks that others want.
	Behind []Branch
	// BehindLeftOut counts the waiting nodes that are in no line of Behind.
	BehindLeftOut int

	// Before is how often it was there earlier. It is nil unless the past was searched and has something to say.
	Before *Recurrence

	// describedAt is set for a finding that has closed since. It is the moment that the other fields describe.
	describedAt time.Time
	// leak is what the card of a Leak says beside the fields above.
	leak *leakFacts
	// order puts the findings of one chain together, with the root first.
	order chainOrder
	// lostBy is the session of a lost lock that must not be merged with those of other sessions.
	lostBy znode.SessionID
}

// ID tells findings apart, and stays the same while a finding's numbers, holder and example change.
type ID string

// ID is the same for the findings of one kind and shape, with two exceptions. A holder that only waits differs
// from the root of its chain, and each session that may have gone on without its lock is a finding of its own.
func (f *Finding) ID() ID {
	parts := []string{string(f.Kind), f.Shape, strconv.FormatBool(f.IsVictim()), f.lostBy.String()}
	if f.Cycle != nil {
		parts = append(parts[:1], slices.Sorted(slices.Values(f.Cycle))...)
	}
	return ID(strings.Join(parts, "\x00"))
}

// IsVictim reports a holder that may be stuck only because it waits for another lock.
func (f *Finding) IsVictim() bool { return len(f.BlockedBy.Hops) > 0 }

// chainOrder is zero for a finding that is in no chain.
type chainOrder struct {
	// blocks is that of the chain's root, and place the finding's place among all chains.
	blocks, place int
}

func worstFirst(a, b Finding) int {
	if order := cmp.Or(cmp.Compare(b.Severity, a.Severity), b.order.blocks-a.order.blocks, a.order.place-b.order.place); order != 0 {
		return order
	}
	return cmp.Or(b.Count-a.Count, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Shape, b.Shape), cmp.Compare(a.lostBy, b.lostBy))
}

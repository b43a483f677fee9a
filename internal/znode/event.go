package znode

import "time"

// EventKind says what an Event tells.
type EventKind uint8

// The kinds of event. Each names the fields that it sets besides Time.
const (
	// Existing: Path was there already, at the start of the stream or after a
	// Gap. Ctime, Czxid, and if Known then Owner and Data. A run of them is in
	// no order, and has every node that may be a lock node, the gates and pools
	// of kazoo's semaphores, Solr's leader nodes, and the other nodes that recipe.OtherChildren keeps.
	Existing EventKind = iota + 1
	// Created: Path, Zxid, By, and if Known then Owner and Data.
	Created
	// Deleted: Path, Zxid, Cause or Doubt, and By. A session's end gives one for each
	// of its nodes. From a watch, one that was or looked like an expiry has the Owner.
	Deleted
	// Changed: Path was written to. If Known, Data is the new data.
	Changed
	// Gap: events after Time may be missing, for the reason in Reason. What is
	// still there afterwards is told again as Existing.
	Gap
	// Tick: nothing else happened up to Time. A stream starts and ends with one,
	// and one follows a Gap when the stream is whole again.
	Tick
	// Partial: from Time on the events of some nodes are withheld, for the reason in Reason.
	Partial
	// Missed: the counter of the parent Path shows changes that no event told of, among them at least Count new children.
	Missed
	// Located: a server saw the session Owner connect from the host in Data, and the port in Count. A recording tells
	// so what a live watch would ask the servers, and starts with one that has no Owner.
	Located
)

// MovesClock reports a kind whose Time is the stream's. The first such event after a Gap ends that.
func (k EventKind) MovesClock() bool {
	return k == Created || k == Deleted || k == Changed || k == Tick
}

// Cause says why a node went.
type Cause uint8

// The causes of a deletion. A watch cannot tell them apart, and gives CauseUnknown
// unless the servers' lists of sessions and the leader's count of expiries prove one of the last two.
const (
	CauseUnknown Cause = iota
	// Requested: the session By deleted it; or the server did, if By is zero.
	Requested
	SessionClosed
	SessionExpired
	// ExpiredSilent: the session ran out while its client stayed connected and sent nothing.
	ExpiredSilent
	// ExpiredDisconnected: the session ran out after its connection had closed.
	ExpiredDisconnected
)

// Doubt says why a deletion that a watch saw may have been an expiry, though that is not proven.
type Doubt uint8

// The doubts. A recording stores their numbers.
const (
	NoDoubt Doubt = iota
	// MaybeExpiredSilent and MaybeExpiredDisconnected: it looked like that Cause, but the
	// client may have come back at the last moment, released, and closed its session.
	MaybeExpiredSilent
	MaybeExpiredDisconnected
	// The rest say why the servers' lists could not show the session's end.
	ListRefused
	ServerUnlisted
	PortUnlisted
	ListedTooSeldom
)

// Event is one step of the ordered stream that a recursive watch or a transaction log gives.
type Event struct {
	Kind  EventKind
	Cause Cause
	Doubt Doubt
	// Known says that Owner and Data were learned. Then a zero Owner means a persistent node.
	Known bool
	// DataUnread: though Known, only the Owner was learned, and the node has data.
	DataUnread bool
	// HadChildren says of an Existing node that it is or was a parent, and so is no lock node.
	HadChildren bool
	// Doubtful says of an Existing or Created node that lock nodes may be missing from its queue, after a hole in the logs.
	Doubtful bool
	// MayBeOwnClient says of a Deleted node that By, though not its owner, may be a later session of the owner's client.
	MayBeOwnClient bool
	// Unwell says of a Located session that the servers do not hear from it, or that it has ended. It may then have no host.
	Unwell bool
	Count  int32
	// Path is as the client sees it, without a chroot.
	Path string
	// Time is the leader's from a log, and that of arrival from a watch.
	Time time.Time
	// Late is set if a stall may have held the event up: it happened up to that long before Time, or if Existing before Ctime.
	Late time.Duration
	// Latency, in a watch's Tick, is how long the server last took to answer.
	Latency time.Duration
	// Zxid is zero where the source has none. The events of a multi or of a session's end share one.
	Zxid  Zxid
	Ctime Millis
	Czxid Zxid
	// By is the session that sent the transaction, which only the log tells.
	By    SessionID
	Owner SessionID
	// Data may be cut to MaxEventData.
	Data   string
	Reason string
}

// LateAfter is the most by which the time of an event that is not Late can be off, besides the distance to the server.
const LateAfter = 500 * time.Millisecond

// MaxEventData is as much of a node's data as an Event need carry.
const MaxEventData = 1024

// UpTo gives the events before the first that is later than a time.
func UpTo(events []Event, at time.Time) []Event {
	for i := range events {
		if events[i].Time.After(at) {
			return events[:i]
		}
	}
	return events
}

// Package past says what a source of the past must do. A server's data files and a recording are such sources.
package past

import (
	"context"
	"time"

	"zklocks/internal/recipe"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Source tells what happened earlier. The screen, list and doctor use Open, and history
// and profile use Events. All its paths are the server's, with any chroot.
type Source interface {
	Describe() Description
	// Extent is the time that it covers. It may read files.
	Extent(ctx context.Context, scope Scope) (Extent, error)
	// Nearest is the time that Open should be given to come closest to at.
	Nearest(scope Scope, at time.Time) (time.Time, error)
	// Open gives the nodes as they were at a time, or the latest that it has if that is zero.
	// Movable says that Step, Seek and Recent will be used.
	Open(ctx context.Context, scope Scope, at time.Time, movable bool) (Nodes, error)
	// Events gives a whole stream for the window: a Tick, the nodes that were there
	// already, the changes, and a Tick. An event is valid until yield returns.
	Events(ctx context.Context, scope Scope, window Window, yield func(*znode.Event)) (Coverage, error)
	// Divide cuts a window into parts of about an hour. Where it cuts does not depend on the window.
	Divide(ctx context.Context, scope Scope, window Window) (Division, error)
}

// Description is what a Source says of itself.
type Description struct {
	// Name fits in a sentence, as "a recording" does. Location is where its files are.
	Name, Location string
	// ReachesPresent says that it is expected to go on up to now, so an earlier end is a gap.
	ReachesPresent bool
	// OnLeadersClock says that its times are the leader's, as ctimes are, and not those of a machine that watched.
	OnLeadersClock bool
	// EndReason is the reason for the gap after its last moment.
	EndReason string
}

// Scope is the part of the server's tree to read.
type Scope struct {
	Root string
	// Setup has no chroot.
	Setup recipe.Setup
}

// Nodes is the nodes of a Scope at one moment.
type Nodes interface {
	znode.Records
	// Walk visits each parent before its children.
	Walk(visit func(dir, name string, stat znode.Stat, data []byte))
	Moment() time.Time
	// Census says what is known of the sessions that own the tree's nodes.
	Census(tree *model.Tree) model.Census
	Notices() []string
	// Unrecorded has a sentence on each thing that is missing from the moment. It is empty if every node is there.
	Unrecorded() []model.Limit

	// Step goes to the next change, or takes back the last. Seek goes to a time, or as near to it as it can.
	// Both return the paths that now differ, sorted. Those are valid even beside an error, which is for the operator.
	Step(ctx context.Context, forward bool) (changed []string, err error)
	Seek(ctx context.Context, to time.Time) (changed []string, err error)
	// GoOnlyForward spares the time and memory that it takes to go back quickly, and to give Recent.
	// Nor need it keep what the caller has a copy of, so Read and Lookup may then know only the paths of the last move.
	GoOnlyForward(Copies)
	// Read gives a node as Walk and Lookup would, or says that it is gone.
	Read(path string) (znode.Update, znode.Record)
	// Recent gives the last few thousand events before the moment, as Source.Events would.
	Recent(yield func(*znode.Event))
}

// Copies are the caller's own of all Nodes, as they were after the last move.
type Copies interface {
	// EmptyNode is for one without owner, data or children. Of its Record it gives the type and when its children changed.
	EmptyNode(path string) (stat znode.Stat, record znode.Record, ok bool)
	ChildNames(path string) []string
}

package zkclient

import (
	"sync"
	"time"

	"zklocks/internal/wire"
	"zklocks/internal/znode"
	"zklocks/zkclient/internal/conn"
)

// inbox coalesces watch events into the set of paths to read again. It is
// filled on the link's read loop, so it never blocks.
type inbox struct {
	root  string
	limit int
	// ready has a value once there is something to take.
	ready chan struct{}

	mu       sync.Mutex
	paths    map[string]pathEvents
	since    time.Time
	overflow bool
}

// pathEvents sums up the events of one path, which must be read again.
type pathEvents struct {
	created, childrenChanged bool
	// deletedAt is zero unless that was its last event.
	deletedAt time.Time
	// fired: the path itself had an event, so a one-time watch on it is gone.
	fired bool
	// children counts those that were created and deleted.
	children childChanges
}

func (e pathEvents) deleted() bool { return !e.deletedAt.IsZero() }

// maxInbox bounds the memory for changes. Past it, one rescan is cheaper.
const maxInbox = 200_000

func newInbox(root string, limit int) *inbox {
	return &inbox{root: root, limit: limit, ready: make(chan struct{}, 1), paths: map[string]pathEvents{}}
}

func (in *inbox) add(e conn.Event) {
	if !znode.Within(in.root, e.Path) {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.paths) == 0 && !in.overflow {
		in.since = time.Now()
	}
	if len(in.paths) >= in.limit {
		in.paths, in.overflow = map[string]pathEvents{}, true
	}
	c := in.paths[e.Path]
	c.fired, c.deletedAt = true, time.Time{}
	if e.Kind == wire.EventDeleted {
		c.deletedAt = time.Now()
	}
	c.created = c.created || e.Kind == wire.EventCreated
	c.childrenChanged = c.childrenChanged || e.Kind == wire.EventChildrenChanged
	in.paths[e.Path] = c
	if (e.Kind == wire.EventCreated || e.Kind == wire.EventDeleted) && e.Path != in.root {
		dir, _ := znode.Split(e.Path)
		parent := in.paths[dir]
		parent.childrenChanged = true
		if e.Kind == wire.EventCreated {
			parent.children.creates++
		} else {
			parent.children.deletes++
		}
		in.paths[dir] = parent
	}
	in.wake()
}

func (in *inbox) has(path string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	_, hasEvents := in.paths[path]
	return hasEvents || in.overflow
}

func (in *inbox) wake() {
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

// oldest is when the first change that is still in the inbox came; zero if there is none.
func (in *inbox) oldest() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.paths) == 0 {
		return time.Time{}
	}
	return in.since
}

// take empties the inbox. With overflow, some changes are known only to have happened.
func (in *inbox) take() (paths map[string]pathEvents, since time.Time, overflow bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	paths, overflow = in.paths, in.overflow
	if len(paths) == 0 {
		in.since = time.Now()
	}
	in.paths, in.overflow = map[string]pathEvents{}, false
	return paths, in.since, overflow
}

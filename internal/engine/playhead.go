package engine

import (
	"cmp"
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"zklocks/internal/past"
	"zklocks/internal/profile"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Playhead moves an engine's tree and profiler through the time that a past.Source covers.
// A move may have to read files, so it does not belong on the goroutine that handles keys.
type Playhead struct {
	tree  *model.Tree
	nodes past.Nodes
	// profileOptions is nil if no profiler is wanted.
	profileOptions *profile.Options
	profiler       atomic.Pointer[profile.Profiler]
	moving         sync.Mutex
}

// OpenPlayhead gives a tree of root at a moment, for a caller that moves it forward, without an engine or a profiler.
func (p Past) OpenPlayhead(ctx context.Context, root string, at time.Time) (*Playhead, error) {
	p.At = at
	tree := p.NewTree(root)
	nodes, err := p.load(ctx, tree, true)
	if err != nil {
		return nil, err
	}
	nodes.GoOnlyForward(tree)
	return &Playhead{tree: tree, nodes: nodes}, nil
}

// Playhead is nil unless the engine was started at a moment of the past.
func (e *Engine) Playhead() *Playhead { return e.playhead }

// Tree is what it moves.
func (p *Playhead) Tree() *model.Tree { return p.tree }

// Moment is the time that the tree shows.
func (p *Playhead) Moment() time.Time { return p.tree.Status().AsOf }

// Step goes to the next transaction that creates, changes or deletes a node of
// the tree, or takes back the last. Its error is for the operator to read.
func (p *Playhead) Step(ctx context.Context, forward bool) error {
	return p.move(func() ([]string, error) { return p.nodes.Step(ctx, forward) })
}

// Seek goes to a time, or as near to it as the source reaches.
func (p *Playhead) Seek(ctx context.Context, to time.Time) error {
	return p.move(func() ([]string, error) { return p.nodes.Seek(ctx, to) })
}

func (p *Playhead) move(change func() ([]string, error)) error {
	p.moving.Lock()
	defer p.moving.Unlock()
	changed, err := change()
	err = cmp.Or(p.tree.Travel(p.nodes.Moment(), p.updates(changed)), err)
	p.tree.SetCensus(p.nodes.Census(p.tree))
	notify(p.tree, p.nodes.Notices())
	noteUnrecorded(p.tree, p.nodes)
	p.profile()
	return err
}

// updates reads each node just before the tree takes it, so that it is still in the processor's cache then.
func (p *Playhead) updates(paths []string) iter.Seq[*znode.Update] {
	chroot := p.tree.Setup().Chroot
	return func(yield func(*znode.Update) bool) {
		var u znode.Update
		var record znode.Record
		for _, path := range paths {
			u, record = p.nodes.Read(path)
			u.Record = &record
			if chroot != "" {
				u.Dir, u.Name = znode.Split(znode.ClientPath(chroot, path))
			}
			if !yield(&u) {
				return
			}
		}
	}
}

// profile makes a new profiler after each move, as a profiler cannot go back.
func (p *Playhead) profile() {
	if p.profileOptions == nil {
		return
	}
	options := *p.profileOptions
	options.Holds = true
	profiler := newProfiler(p.tree, options)
	p.nodes.Recent(withoutChroot(p.tree, profiler.Apply))
	p.profiler.Store(profiler)
}

package zkclient

import (
	"context"
	"errors"
	"slices"
	"time"

	"zklocks/internal/crash"
	"zklocks/internal/wire"
	"zklocks/internal/znode"
	"zklocks/model"
	"zklocks/zkclient/internal/conn"
)

// follower keeps a tree up to date for the life of one link.
type follower struct {
	client *Client
	link   *conn.Link
	tree   *model.Tree
	inbox  *inbox
	reader *reader
	// stream is nil unless the events themselves are wanted.
	stream *stream
	// counters is nil unless the stream has a recursive watch.
	counters *counterCheck
	// lastRoundQueued: the stream has ended, and so has the last pass over the counters.
	lastRoundQueued bool
	// rolling is nil while a recursive watch is seen to tell everything.
	rolling *rolling

	// phase and problem are the tree's while the server keeps up.
	phase    model.Phase
	problem  string
	complete bool
	// changesSince is when the oldest change that the tree lacks was announced.
	changesSince time.Time
	// created are the new nodes of the round in hand, whose names the tree is told once it has their parents.
	created []string
	// deleted are the nodes that it has lost, whose times the tree is told once it has seen them go.
	deleted []model.Deletion

	verified time.Time
	checker  spotChecker
	checks   []spotCheck
	probe    lagProbe
}

const (
	// coalesce is the least time between two rounds of reading changes.
	coalesce, unhurriedCoalesce = 20 * time.Millisecond, time.Second
	// checkEvery is how often the follower looks at the clock when nothing happens.
	checkEvery = 250 * time.Millisecond
	// relistUpTo is the size up to which a parent is listed again with each
	// change, so that its queue and its Stat are of one moment.
	relistUpTo = 256
	// freshEvent is how recent a create must be to tell the server's time.
	freshEvent = 250 * time.Millisecond
)

func (f *follower) run(ctx context.Context, end <-chan struct{}) error {
	stop := f.link.Listen(func(e conn.Event) {
		f.inbox.add(e)
		if f.stream != nil {
			f.stream.add(e)
		}
	})
	defer stop()
	if err := f.begin(ctx); err != nil {
		return err
	}
	if f.stream != nil {
		f.stream.start(ctx, f.reader.batched)
	}
	f.client.watched.Store(f.tree)
	defer f.client.watched.CompareAndSwap(f.tree, nil)
	counting, stopCounting := context.WithCancel(ctx)
	defer stopCounting()
	go crash.Guard(ctx, func() { f.recountNodes(counting) })()
	err := f.follow(ctx, end)
	var cause error
	if ctx.Err() == nil && !errors.Is(err, errStreamEnded) {
		_, err = f.reader.explainLoss(err)
		cause = err
	}
	if f.stream != nil {
		f.stream.finish(cause)
	}
	return err
}

func (f *follower) follow(ctx context.Context, end <-chan struct{}) (err error) {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	var resting <-chan time.Time
	for err == nil {
		if f.inLastCheck() {
			if err := f.finishLastCheck(); err != nil {
				return err
			}
		}
		status := f.tree.Status()
		var changes <-chan struct{}
		if !f.client.viewer.paused.Load() {
			f.send()
			if resting == nil && f.reader.changes.idle() && !f.lastRoundQueued {
				changes = f.inbox.ready
			}
		}
		now := time.Now()
		f.publish(status)
		if f.stream != nil {
			f.stream.observe(f, status, now)
		}
		select {
		case <-f.reader.answered():
			err = f.reader.receiveBatch()
		case <-f.reader.applicable():
			err = f.reader.applySome()
		case <-f.reader.resumed():
		case <-changes:
			f.queueRound()
			resting = time.After(coalesce)
			if f.client.config.Unhurried {
				resting = time.After(unhurriedCoalesce)
			}
		case <-resting:
			resting = nil
		case <-ticker.C:
			f.vouchForTree(f.tree.Status())
			if f.verificationDue() {
				f.inbox.wake()
			}
		case <-end:
			end = nil
			err = f.endStream(ctx)
		case <-f.link.Ended():
			err = f.link.Lost()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// begin sets the watch and then starts the scan, so that nothing falls between them.
func (f *follower) begin(ctx context.Context) error {
	if err := checkSurroundings(ctx, f.link, f.tree); err != nil {
		return err
	}
	server := f.client.serverFacts(ctx, f.link)
	requests := []conn.Request{f.link.OnPath(wire.OpSync, "/"), conn.Unwatched(wire.OpExists, "/")}
	if f.link.MultiRead {
		requests = append(requests, conn.Request{Op: wire.OpAddWatch, Body: func(e *wire.Encoder) {
			e.Text(znode.ServerPath(f.link.Chroot, f.tree.Root()))
			e.Int32(wire.WatchRecursive)
		}})
	}
	replies, err := f.link.Do(ctx, requests...)
	if err != nil {
		return err
	}
	recursive := f.link.MultiRead && replies[2].Code == wire.OK
	f.client.config.Log.Info("watching", "root", f.tree.Root(), "recursive", recursive)
	f.tree.ObserveServerZxid(replies[1].Zxid)
	f.tree.ObserveServer(server)
	f.reader, f.probe.last = newReader(f.link, f.tree, recursive), f.link.Lag
	f.reader.depth = f.client.config.share(batchesInFlight)
	if f.phase == model.CatchingUp {
		f.reader.window.size = minWindow // the last server may have been lost to our load
	}
	if !recursive || f.tree.Status().EventsWithheld {
		f.rolling = newRolling(f.reader, f.client.config, !recursive)
		f.rolling.passing = true
	}
	f.tree.UpdateStatus(func(s *model.Status) {
		describe(f.link, s)
		s.Phase, s.Problem = f.phase, ""
		s.Rolling = f.rolling != nil
	})
	if recursive && f.stream != nil {
		f.checkCounters(replies[2].Zxid)
	}
	f.reader.beginScan(f.tree.Root())
	return nil
}

func (f *follower) send() {
	if !f.complete && f.reader.scan.idle() {
		f.complete, f.verified = true, time.Now()
		f.phase, f.problem = whenComplete(f.link)
		f.tree.BeginListening()
	}
	if f.reader.changes.idle() {
		f.judgeSpotChecks()
	}
	if f.reader.changes.idle() && len(f.created) > 0 {
		f.tree.ObserveBriefNodes(f.created)
		f.tree.ObserveCreates(f.created)
		f.created = nil
	}
	if f.reader.changes.idle() && len(f.deleted) > 0 {
		f.tree.ObserveDeletions(f.deleted)
		f.deleted = nil
	}
	switch {
	case !f.complete || f.inLastCheck():
		f.reader.sendAll(unlimited)
	case f.rolling != nil:
		f.rolling.send()
	case f.counters != nil:
		f.counters.send(f.reader, f.stream.heartbeat.latest().zxid)
	default:
		f.reader.sendAll(unlimited)
	}
}

func (f *follower) inLastCheck() bool { return f.stream != nil && f.stream.checking }

func (f *follower) verificationDue() bool { return f.complete && time.Since(f.verified) >= verifyEvery }

// queueRound queues a read for each path in the inbox.
func (f *follower) queueRound() {
	changed, since, overflow := f.inbox.take()
	f.changesSince = since
	if overflow {
		f.client.config.Log.Warn("changes overflowed; rescanning")
		f.complete = false
		f.phase, f.problem = model.CatchingUp, "changes came faster than they could be read; rescanning"
		f.reader.scan.abandon()
		f.reader.beginScan(f.tree.Root())
	}
	if f.counters != nil {
		if overflow {
			f.counters.forget()
			f.stream.noteUnchecked("changes came faster than they could be read")
		}
		f.counters.beginRound(changed, !f.complete)
	}
	fresh := time.Since(since) < freshEvent
	var toRead []string
	for path, events := range changed {
		if events.created {
			f.created = append(f.created, path)
		}
		if events.deleted() {
			f.deleted = append(f.deleted, model.Deletion{Path: path, At: events.deletedAt})
		}
		if f.needsRead(path, events) {
			toRead = append(toRead, path)
		}
	}
	slices.Sort(toRead) // so that a parent is applied before its children
	f.reader.changes.reads = slices.Grow(f.reader.changes.reads, len(toRead))
	for _, path := range toRead {
		r, events := readOf(path), changed[path]
		r.created = events.created && fresh
		if f.rolling != nil && f.rolling.watches {
			f.rolling.prepare(&r, events)
		} else if events.childrenChanged || events.created {
			// A new node is always listed: a child that is applied before it is passed over.
			r.children = f.tree.ChildCount(path) + int(events.children.creates)
			r.list = r.children <= relistUpTo || events.created
			if !r.list {
				r.children = 0
			}
		}
		f.reader.changes.reads = append(f.reader.changes.reads, r)
	}
	if f.verificationDue() {
		f.probe.send(f.link)
		f.queueSpotChecks(changed)
	}
}

// needsRead is false only for an Unhurried client, and a deleted node that the tree never had and that no scan can still bring.
func (f *follower) needsRead(path string, events pathEvents) bool {
	scanMayBringIt := !f.complete || f.rolling != nil
	return !events.deleted() || !f.client.config.Unhurried || scanMayBringIt || f.tree.Contains(path)
}

// publish tells the tree how it stands, if that has changed.
func (f *follower) publish(shown model.Status) {
	if f.reader.changes.idle() {
		f.changesSince = f.inbox.oldest() // so that the end of a pause does not show old rows as live
	}
	phase, problem := f.phase, f.problem
	switch lag := f.probe.lag(); {
	case lag > maxLag && f.complete:
		phase, problem = model.Behind, behindBy(f.link, lag)
	case f.link.Silence() > conn.StaleAfter:
		phase, problem = model.Stale, f.link.Server.Name+" is not answering"
	case f.reader.backoff.Lasted() > conn.StaleAfter:
		problem = f.link.Server.Name + " is overloaded and throttles requests"
		if phase == model.Live {
			phase = model.CatchingUp
		}
	case phase == model.Live && !f.changesSince.IsZero() && time.Since(f.changesSince) > conn.StaleAfter:
		phase, problem = model.CatchingUp, "zklocks is behind the server"
	}
	oldest := f.rolling.oldestRead()
	if phase != shown.Phase || problem != shown.Problem || !oldest.Equal(shown.OldestRead) {
		f.tree.UpdateStatus(func(s *model.Status) {
			f.report(s, phase, problem)
			s.OldestRead = oldest
		})
	}
}

// report sets the phase. An outage is dated from the server's last reply, not from when it was noticed.
func (f *follower) report(s *model.Status, phase model.Phase, problem string) {
	if phase == model.Stale && s.AsOf.IsZero() {
		s.AsOf = time.Now().Add(-f.link.Silence())
	}
	s.Phase, s.Problem = phase, problem
}

package zkclient

import (
	"time"

	"golang.org/x/time/rate"

	"zklocks/internal/znode"
	"zklocks/model"
)

// counterCheck proves that no event was withheld. A parent's Stat counts the
// children that were ever made and deleted in it, and the server sends an event
// before any reply that shows its change. So whatever a counter gains between two
// readings must have been announced by the time of the second.
//
// A parent whose events are all withheld is never read for a change, so every
// parent is also read in passes: slow ones all along, and a quick one at the end,
// which in a large tree takes only those that are likeliest to have been used.
// A slow pass takes 10 s for 20,000 parents and 8 minutes for a million. It cannot
// show what was withheld in a parent that was deleted before it was next read.
type counterCheck struct {
	tree *model.Tree
	// missed is told how many more children were made in a parent than were announced. It may be 0, if others changed.
	missed func(path string, creates int)

	// round has the events whose reads are being made, and gained what those and other reads have found.
	round  map[string]pathEvents
	gained map[string]childChanges
	// before is reused, or a pass would leave as much garbage as there is tree.
	before []znode.Stat

	// A scan has no earlier readings to compare with. changedInScan are the parents
	// whose children changed after watchedFrom, and announcedInScan those that had an event.
	watchedFrom     znode.Zxid
	changedInScan   []string
	announcedInScan map[string]bool

	limiter *rate.Limiter
	// passBegan is when the latest pass did, and passZxid where the server was then.
	passBegan time.Time
	passZxid  znode.Zxid
}

// childChanges counts the children that came to a parent and left it.
type childChanges struct{ creates, deletes int32 }

const (
	counterReadsPerSecond = 2000
	counterPassEvery      = 5 * time.Second
	// maxParentData leaves large nodes out of the passes: a read brings the data too, and no lock's parent has that much.
	maxParentData = 1024
)

func newCounterCheck(tree *model.Tree, config Config, watchedFrom znode.Zxid, missed func(string, int)) *counterCheck {
	perSecond := config.share(counterReadsPerSecond)
	return &counterCheck{
		tree: tree, missed: missed, gained: map[string]childChanges{}, watchedFrom: watchedFrom, announcedInScan: map[string]bool{},
		limiter: rate.NewLimiter(rate.Limit(perSecond), max(1, perSecond/2)), passBegan: time.Now(), passZxid: watchedFrom,
	}
}

// noteScan looks at readings that a scan is about to put into the tree.
func (c *counterCheck) noteScan(updates []znode.Update) {
	for i := range updates {
		if u := &updates[i]; c.announcedInScan != nil && u.Stat.Pzxid > c.watchedFrom && u.Stat.Used() {
			c.changedInScan = append(c.changedInScan, znode.Join(u.Dir, u.Name))
		}
	}
}

// compare notes what the counters have gained, in readings that are about to go into a complete tree.
func (c *counterCheck) compare(updates []znode.Update, ofRound bool) {
	// One node may have been read twice, and both readings are compared with the same earlier one.
	gained := map[string]childChanges{}
	c.before = c.tree.StatsOf(updates, c.before)
	for i, before := range c.before {
		u := &updates[i]
		if u.Answer == znode.Denied && before.Czxid != 0 && before.Owner == 0 {
			c.missed(znode.Join(u.Dir, u.Name), 0) // its counter can no longer be read
		}
		same := u.Stat.Cversion == before.Cversion && u.Stat.Czxid == before.Czxid
		if same || !u.Stat.Used() {
			continue
		}
		path := znode.Join(u.Dir, u.Name)
		if u.Stat.Czxid != before.Czxid {
			// Only a node whose creation this round announced is known to have had all of its events counted.
			events := c.round[path]
			if !ofRound || !events.created || u.Stat.Czxid < before.Czxid {
				continue
			}
			events.created = false
			c.round[path] = events
			before = znode.Stat{}
		}
		creates := int32(u.Stat.Creates() - before.Creates())
		deletes := creates - (u.Stat.NumChildren - before.NumChildren)
		gained[path] = childChanges{max(creates, gained[path].creates), max(deletes, gained[path].deletes)}
	}
	for path, more := range gained {
		sum := c.gained[path]
		c.gained[path] = childChanges{sum.creates + more.creates, sum.deletes + more.deletes}
	}
}

// beginRound runs when the last round has been applied. The events for what was
// gained must be in that round or in next, out of which they are then taken.
func (c *counterCheck) beginRound(next map[string]pathEvents, scanning bool) {
	for path, gained := range c.gained {
		last := c.round[path].children
		creates := max(0, gained.creates-last.creates)
		deletes := max(0, gained.deletes-last.deletes)
		events, hasEvents := next[path]
		if creates > events.children.creates || deletes > events.children.deletes {
			c.missed(path, int(max(0, creates-events.children.creates)))
		}
		if hasEvents {
			events.children = childChanges{max(0, events.children.creates-creates), max(0, events.children.deletes-deletes)}
			next[path] = events
		}
	}
	c.round, c.gained = map[string]pathEvents{}, map[string]childChanges{}
	for path, events := range next {
		// Most are lock nodes that came and went, which have no counter to compare.
		if events.childrenChanged || !events.deleted() {
			c.round[path] = events
		}
	}
	if c.announcedInScan != nil {
		c.checkScan(next, scanning)
	}
}

func (c *counterCheck) checkScan(next map[string]pathEvents, scanning bool) {
	for path, events := range next {
		if events.childrenChanged {
			c.announcedInScan[path] = true
		}
	}
	if scanning {
		return
	}
	for _, path := range c.changedInScan {
		if !c.announcedInScan[path] {
			c.missed(path, 0)
		}
	}
	c.forget()
}

// forget drops the comparisons that are under way.
func (c *counterCheck) forget() {
	clear(c.gained)
	c.changedInScan, c.announcedInScan = nil, nil
}

// send does a reader's work with a slow pass beside it. While the server commits nothing, no pass begins.
func (c *counterCheck) send(r *reader, serverZxid znode.Zxid) {
	now := time.Now()
	if r.scan.idle() && serverZxid > c.passZxid && now.Sub(c.passBegan) >= counterPassEvery {
		c.passBegan, c.passZxid = now, serverZxid
		c.tree.ReadWithin(model.OrphansNotNeeded, func(v model.View) { queuePass(r, v, hasCounter) })
	}
	c.limiter.AllowN(now, r.sendAll(int(c.limiter.TokensAt(now))))
}

// hasCounter reports a node that can have children, and that a pass can read.
func hasCounter(n *model.Node) bool {
	return n.Stat().Owner == 0 && n.Stat().DataLength <= maxParentData && !n.Unreadable()
}

// queuePass reads the root and the picked nodes once. It lists none.
func queuePass(r *reader, v model.View, isPicked func(*model.Node) bool) {
	r.scan.reads = append(r.scan.reads, readOf(v.Options().Root))
	v.Root().Walk(func(dir *model.Node) {
		if len(dir.Children()) == 0 {
			return
		}
		names := make([]string, 0, len(dir.Children()))
		for _, n := range dir.Children() {
			if isPicked(n) {
				names = append(names, n.Name())
			}
		}
		if len(names) > 0 {
			r.scan.addListing(listing{dir: dir.Path(), names: names})
		}
	})
}
